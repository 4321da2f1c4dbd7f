"""Normal maps: their frames beside Blender's, bumps in the lightmap, and directional maps."""

import math
import pickle
import subprocess

import bmesh
import bpy
import numpy as np
import pytest
from consumer import bilinear
from stage import RGBE, addon, bake, image, lamp, light_at, node, paint, plane, principled, python

EXTRA = "LMBAKE_extra_maps"
FRAMES = """import pickle; from lmbake.tangents import mesh_frames
pickle.dump(mesh_frames(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"""


def bumpy(item, folder, normal=(0.6, 0, 0.8), layer="", strength=1):
    """Gives an object a normal map that leans one way all over. Returns the Normal Map node."""
    item.data.materials.append(paint("Bumpy"))
    socket = principled(item.active_material).inputs["Normal"]
    made = node(socket, "NormalMap", uv_map=layer)
    made.inputs["Strength"].default_value = strength
    picture = image(folder, np.tile([*(np.add(normal, 1) / 2), 1], (4, 4, 1)), "png")
    picture.colorspace_settings.name = "Non-Color"
    texture = node(made.inputs["Color"], "TexImage", image=picture)
    node(texture.inputs["Vector"], "UVMap", uv_map=layer)
    return made


def low_sun():
    """From +X, 30 degrees above the horizon; level ground gets 0.5."""
    lamp("SUN", math.pi, turn=(0, math.pi / 3, 0), angle=0)


def collected():
    return addon("collect").collect(bpy.context, selected=False).scene.objects[0].mesh


@pytest.mark.parametrize("smooth", [True, False])
def test_frames_are_blenders_mikktspace_on_mirrored_uvs(tmp_path, smooth):
    bpy.ops.mesh.primitive_monkey_add()
    item, edited = bpy.context.object, bmesh.new()
    edited.from_mesh(item.data)
    bmesh.ops.bisect_plane(
        edited, geom=[*edited.verts, *edited.edges, *edited.faces], dist=1e-4, plane_no=(1, 0, 0),
        clear_inner=True,
    )  # fmt: skip
    bmesh.ops.triangulate(edited, faces=edited.faces)
    edited.to_mesh(item.data)
    item.data.shade_smooth() if smooth else item.data.shade_flat()
    item.modifiers.new("Mirror", "MIRROR")
    bumpy(item, tmp_path)
    bpy.context.scene.lmbake.directional = True

    mesh = collected()
    ours = pickle.loads(subprocess.check_output(python(FRAMES), input=pickle.dumps(mesh)))

    shown, read = item.evaluated_get(bpy.context.evaluated_depsgraph_get()), addon("geometry").read
    whole = shown.to_mesh()
    whole.calc_tangents()
    assert read(whole.loops, "bitangent_sign", 1).mean() == pytest.approx(0, abs=0.01)
    theirs = np.stack([read(whole.loops, name, 3) for name in ("tangent", "bitangent")], 1)
    # Where UVs have no area there is no frame: lmbake gives zero, and Blender any.
    first, second = np.diff(mesh.normal_uv[mesh.triangles], axis=1).transpose(1, 2, 0)
    mapped = first[0] * second[1] != first[1] * second[0]
    assert (~mapped).sum() <= 2
    np.testing.assert_allclose(ours[mapped], theirs[mesh.triangles][mapped], atol=2e-3)


def test_normal_maps_are_read_only_for_bakes_that_use_them(tmp_path):
    floor = plane("Floor")
    floor.data.uv_layers.new(name="Detail").uv.foreach_set("vector", [0.25] * 8)
    bumpy(floor, tmp_path, layer="Detail", strength=0.5)
    assert (collected().normal_uv, collected().materials[0].normal_texture) == (None, None)

    bpy.context.scene.lmbake.bump = True
    mesh = collected()

    assert mesh.normal_uv.tolist() == [[0.25, 0.75]] * 4
    assert mesh.materials[0].normal_scale == 0.5
    np.testing.assert_allclose(
        mesh.materials[0].normal_texture.pixels[0, 0, :3], [204, 128, 230], atol=1
    )


def test_bumps_that_face_the_sun_are_brighter_and_others_are_named(export, tmp_path):
    bumpy(plane("Toward"), tmp_path)
    bumpy(plane("Away", location=(0, 3, 0)), tmp_path, (-0.6, 0, 0.8))
    bumpy(plane("Off", location=(0, 6, 0)), tmp_path, strength=0)
    turned = plane("Green toward", location=(0, 9, 0))
    turned.rotation_euler.z = -math.pi / 2
    bumpy(turned, tmp_path, (0, 0.6, 0.8))
    other = plane("Other", location=(0, 12, 0), material=paint("Procedural"))
    node(principled(other.active_material).inputs["Normal"], "Bump")
    low_sun()
    bpy.context.scene.lmbake.bump = True

    bake()
    file = export()

    toward, away, off, green, other = light_at(file, *((0, y, 0) for y in range(0, 15, 3)))[:, 0]
    assert min(toward, green) > 0.75
    assert away < 0.25
    np.testing.assert_allclose([off, other], 0.5, rtol=2 * RGBE)
    assert "count as smooth: 'Procedural'" in bpy.context.scene.lmbake.report
    assert EXTRA not in file.json["extensionsUsed"]


def test_directional_maps_are_kept_in_the_file_and_exported(export, tmp_path):
    bumpy(plane("Floor"), tmp_path)
    plane("Plain", location=(0, 3, 0), material=paint("Plain"))
    low_sun()
    bpy.context.scene.lmbake.directional = True
    bake()
    bpy.context.scene.lmbake.direct_strength = 2
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))

    file = export()

    floor, (atlas,) = file.named("Floor")[0], file.json["extensions"][EXTRA]["atlases"]
    assert atlas["lightmap"]["index"] == floor.lightmap["index"]
    link = atlas["directional"]
    thirds = np.split(file.texture(link["index"]) * link["intensity"], 3)
    three = np.array([bilinear(third, floor.uv.mean((0, 1)))[0] for third in thirds])
    np.testing.assert_allclose([three.mean(), light_at(file, (0, 0, 0))[0, 0]], 1, rtol=2 * RGBE)
    # One vector of the basis leans along the tangent, toward the sun, and two lean away alike.
    assert sorted(three)[0] == pytest.approx(sorted(three)[1], abs=RGBE)
    assert three.max() > 2
    assert (floor.unlit, file.named("Plain")[0].unlit) == (False, True)

    bpy.context.scene.lmbake.directional = False
    bpy.data.objects["Floor"].select_set(False)
    bake(selected=True)
    assert len(export().json["extensions"][EXTRA]["atlases"]) == 1
