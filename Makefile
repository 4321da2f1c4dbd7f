# `make test` and `make demo` work on a fresh machine: each installs what it needs.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
C_FILES := $(wildcard csrc/*.[ch] csrc/*/*.[ch] benchmarks/*.c)
BIOME := node_modules/.bin/biome
CORE := lmbake/_core.abi3.so
PYTEST := $(BIN)/pytest -q -n auto --ignore tests/blender

.PHONY: demo test test-fast lint format sanitise wheel test-wheel bench clean chromium

demo: $(CORE)
	$(BIN)/lmbake demo -o out/demo.glb

test: lint sanitise test-wheel test-addon node_modules/.installed chromium
	$(PYTEST)

test-fast: $(CORE) node_modules/.installed chromium
	$(PYTEST) -m "not slow"

lint: $(CORE) node_modules/.installed
	$(BIOME) ci --error-on-warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/python setup.py -q build_ext --list-flags build/flags
	echo $(filter %.c,$(C_FILES)) | xargs -n 8 -P 4 sh -c '$(BIN)/clang-tidy --quiet "$$@" -- $$(cat build/flags)' sh

format: .venv/.installed node_modules/.installed
	$(BIOME) check --write
	$(BIN)/ruff check --fix-only -q .
	$(BIN)/ruff format -q .
	$(BIN)/clang-format -i $(C_FILES)

# The tests again, on a copy of the package built with AddressSanitizer and UBSan.
# stb's JPEG writer shifts into the sign bit.
SANITISERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=shift-base -fno-sanitize-recover=all
sanitise: $(CORE) node_modules/.installed
	CFLAGS="$(SANITISERS) -g" LDFLAGS="$(SANITISERS)" $(BIN)/python setup.py -q build -b build/sanitised --build-lib build/sanitised/lib
	PYTHONPATH=$(CURDIR)/build/sanitised/lib ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
		$(PYTEST) --capture=sys -m "not unsanitised" | sed 's/^/sanitised: /; $$ {/failed\|error/ q1; /passed/! q1}'

wheel: .venv/.installed node_modules/.installed
	rm -rf build/wheel dist/*.whl
	$(BIN)/pip wheel -q --no-deps --no-build-isolation -w build/wheel .
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python tools/bundle.py build/wheel/*.whl dist

# The wheel runs the demo outside the checkout, on the system's own Python, with its own Embree.
test-wheel: wheel
	cd / && python3 $(CURDIR)/tools/try_wheel.py $(CURDIR)/dist/*.whl

bench: $(CORE) build/bare.so .venv-peers/.installed
	$(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf build dist out $(CORE)

include blender_addon/addon.mk

$(CORE): $(filter csrc/%,$(C_FILES)) setup.py .venv/.installed
	$(BIN)/python setup.py -q build_ext --inplace
	touch $@

build/bare.so: benchmarks/bare.c $(CORE)
	$(BIN)/python setup.py -q build_ext --list-flags build/flags
	$(CC) -shared -fPIC -o $@ $< $$(cat build/flags) build/temp*/csrc/*.o -lm \
		-lembree$$(sed 's/.*LM_EMBREE=\(.\).*/\1/' build/flags)

.venv/.installed: pyproject.toml .python-version
	tools/libraries.sh
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

.venv-peers/.installed: benchmarks/peers.txt
	blender_addon/install_bpy.sh $(@D) 3.11 -r $<
	touch $@

chromium:
	tools/chromium.sh

node_modules/.installed: package.json web/package.json
	npm install --ignore-scripts --no-package-lock --no-audit --no-fund
	touch $@
