# The Blender add-on. The Makefile includes this file.
.PHONY: addon test-addon bench-addon

# The oldest and the newest Blender that the add-on supports. Each needs one version of Python.
BLENDER_OLD := .venv-blender-old
BLENDER_NEW := .venv-blender-new

addon: wheel
	rm -f dist/*-blender-*.zip
	$(BIN)/python tools/addon.py dist/*.whl dist

# -P keeps the checkout off the path, so that the wheel in the zip is what runs.
test-addon: addon $(BLENDER_OLD)/.installed $(BLENDER_NEW)/.installed
	$(BLENDER_OLD)/bin/python -P -m pytest -q tests/blender
	$(BLENDER_NEW)/bin/python -P -m pytest -q tests/blender

bench-addon: addon $(BLENDER_OLD)/.installed $(BLENDER_NEW)/.installed
	$(BLENDER_OLD)/bin/python benchmarks/addon.py
	$(BLENDER_NEW)/bin/python benchmarks/addon.py

$(BLENDER_OLD)/.installed:
	blender_addon/install_bpy.sh $(@D) 3.11 "bpy==4.2.*" "numpy==1.24.*"
	touch $@

$(BLENDER_NEW)/.installed:
	blender_addon/install_bpy.sh $(@D) 3.13 "bpy==5.3.*"
	touch $@
