"""Evaluated meshes get the right light, and the artist's data comes back."""

import math

import bpy
import numpy as np
import pytest
from stage import RGBE, bake, instance_on, light_at, paint, place, plane, principled, state, sun


def roof(x):
    """A black roof over (x, 0)."""
    item = plane("Roof", 3, (x, 0, 1), paint("Black", (0, 0, 0)))
    item.lmbake.role = "shadow"
    return item


def array():
    plane("Tile").modifiers.new("Array", "ARRAY").relative_offset_displace = 2, 0, 0


def linked_duplicates():
    place("Twin", plane("Tile", material=paint("Paint")).data, (4, 0, 0))


def mirrored():
    plane("Tile")
    plane("Mirrored", location=(4, 0, 0)).scale = -1, 1, 1


def collection_instances():
    tile, kit = plane("Tile", material=paint("Paint")), bpy.data.collections.new("Kit")
    tile.users_collection[0].objects.unlink(tile)
    kit.objects.link(tile)
    for x in (0, 4):
        place("Copy", None, (x, 0, 0), instance_type="COLLECTION", instance_collection=kit)


def node_instances():
    points = bpy.data.meshes.new("Points")
    points.from_pydata([(0, 0, 0), (4, 0, 0)], [], [])
    instance_on(points, "GeometryNodeMeshGrid")


def vertex_instances():
    points = bpy.data.meshes.new("Points")
    points.from_pydata([(0, 0, 0), (4, 0, 0)], [], [])
    plane("Tile").parent = place("Points", points, instance_type="VERTS")


def curves():
    for x in (0, 4):
        bpy.ops.curve.primitive_bezier_circle_add(location=(x, 0, 0))
        bpy.context.object.data.dimensions = "2D"
        bpy.context.object.data.fill_mode = "BOTH"


def hidden_in_the_viewport():
    plane("Tile").hide_viewport = True
    plane("Other", location=(4, 0, 0)).hide_set(True)


BUILDERS = [
    array, linked_duplicates, mirrored, collection_instances, node_instances, vertex_instances,
    curves, hidden_in_the_viewport,
]  # fmt: skip


@pytest.mark.parametrize("build", BUILDERS)
def test_each_copy_has_its_own_light_and_clearing_restores_the_file(export, build):
    build()
    roof(4)
    sun()
    before = state()

    bake()
    once = state()
    bake()
    file = export()

    values = light_at(file, (0.1, 0.2, 0), (4.1, 0.2, 0))
    np.testing.assert_allclose(values, [[1] * 3, [0] * 3], atol=RGBE)
    assert [surface.name for surface in file.surfaces if not surface.lightmap] == ["Roof"]
    assert {k: len(v) for k, v in state().items()} == {k: len(v) for k, v in once.items()}
    bpy.ops.lmbake.clear()
    assert state() == before


def test_text_is_baked(export):
    bpy.ops.object.text_add()
    sun()

    bake()

    np.testing.assert_allclose(export().everywhere()[2], math.pi, rtol=RGBE)


def test_custom_normals_shade_the_bake_and_reach_the_export(export):
    floor = plane("Floor")
    floor.data.shade_smooth()
    floor.data.normals_split_custom_set([(0.6, 0, 0.8)] * 4)
    place("Twin", floor.data, (4, 0, 0))
    sun()

    bake()
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0)), 0.8, rtol=RGBE)
    normals = file.accessor(file.surfaces[0].primitive["attributes"]["NORMAL"])
    np.testing.assert_allclose(normals, [(0.6, 0.8, 0)] * len(normals), atol=1e-3)


def test_a_cube_used_as_a_room_is_lit_inside_and_out(export):
    bpy.ops.mesh.primitive_cube_add(size=4)
    bpy.context.object.data.materials.append(paint("Black", (0, 0, 0)))
    place("Bulb", bpy.data.lights.new("Bulb", "POINT")).data.energy = 16 * math.pi**2
    sun()

    bake()
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, -2), (0, 0, 2)), 1, rtol=2 * RGBE)
    assert not any(surface.material.get("doubleSided") for surface in file.surfaces)


@pytest.mark.parametrize("how", ["hide_render", "ignore", "animated", "collection"])
def test_what_is_left_out_casts_no_shadow_and_keeps_its_material(export, how):
    shared = paint("Shared")
    plane("Floor", material=shared)
    cover = plane("Cover", 3, (0, 0, 1), shared)
    sun()
    if how == "collection":
        cover.users_collection[0].objects.unlink(cover)
        bpy.context.scene.collection.children.link(off := bpy.data.collections.new("Off"))
        off.objects.link(cover)
        off.hide_render = True
    elif how == "animated":
        cover.keyframe_insert("location")
    else:
        cover.hide_render, cover.lmbake.role = (
            how == "hide_render",
            "auto" if how != "ignore" else how,
        )

    bake()
    file = export()

    np.testing.assert_allclose(light_at(file, (0, 0, 0)), 1, rtol=RGBE)
    assert cover.active_material == shared
    assert not file.named("Cover")[0].lightmap


@pytest.mark.parametrize("modifier", [None, "TRIANGULATE"])
def test_the_layout_is_the_second_layer_and_the_artists_layers_stay(modifier):
    floor = plane("Floor")
    floor.data.uv_layers.new(name="Detail").uv.foreach_set("vector", [0.25] * 8)
    floor.data.uv_layers["Detail"].active_render = True
    if modifier:
        floor.modifiers.new("Modifier", modifier)
    before = state()

    bake()

    layers = floor.data.uv_layers
    assert [(k.name, k.active_render) for k in layers] == [
        ("UVMap", False), ("lmbake", False), ("Detail", True),
    ]  # fmt: skip
    assert {tuple(point.vector) for point in layers["Detail"].uv} == {(0.25, 0.25)}
    bpy.ops.lmbake.clear()
    assert state() == before


def test_a_material_held_by_the_object_comes_back(export):
    floor = plane("Floor", material=paint("Of the mesh"))
    floor.material_slots[0].link = "OBJECT"
    floor.material_slots[0].material = paint("Of the object")
    floor.modifiers.new("Array", "ARRAY")
    before = state()

    bake()

    assert export().named()[0].material["name"] == "Of the object"
    bpy.ops.lmbake.clear()
    assert state() == before


def test_bake_selected_leaves_the_others_texels_alone(export):
    shared = paint("Shared")
    plane("A", material=shared)
    plane("B", location=(4, 0, 0), material=shared)
    light = sun()
    bake()
    first = export()

    light.data.energy *= 2
    bake(selected=True)
    second = export()

    old, new = first.named("A")[0], second.named("A")[0]
    np.testing.assert_array_equal(new.uv, old.uv)
    np.testing.assert_array_equal(second.atlas(new), first.atlas(old))
    np.testing.assert_allclose(light_at(second, (4, 0, 0)), 2, rtol=RGBE)


def test_texel_scale_and_density_set_the_layout(export):
    plane("Plain", 4)
    plane("Fine", 4, (5, 0, 0)).lmbake.texel_scale = 2
    plane("Large", 10, (20, 0, 0))
    settings = bpy.context.scene.lmbake
    settings.use_density, settings.density = True, 10
    sun()

    bake()
    file = export()

    plain, fine = (np.ptp(file.named(name)[0].uv, axis=(0, 1)) * 128 for name in ("Plain", "Fine"))
    np.testing.assert_allclose([plain, fine], [[40, 40], [80, 80]], atol=1.5)
    assert len({surface.lightmap["index"] for surface in file.surfaces}) > 1
    np.testing.assert_allclose(file.everywhere()[2], math.pi, rtol=RGBE)


def test_the_preview_toggles_and_leaves_cycles_the_artists_shader():
    tree = plane("Floor", material=paint("Paint")).active_material.node_tree
    own = tree.get_output_node("CYCLES")

    bake()

    assert tree.get_output_node("EEVEE") != own
    assert tree.get_output_node("CYCLES") == own
    bpy.context.scene.lmbake.preview = False
    assert tree.get_output_node("EEVEE") == own


def test_undo_takes_a_bake_back():
    array()
    before = state()
    bpy.ops.ed.undo_push(message="Before")

    assert bpy.ops.lmbake.bake("EXEC_DEFAULT", True) == {"FINISHED"}
    assert state() != before
    bpy.ops.ed.undo()

    assert state() == before


def test_edits_to_baked_copies_are_kept_in_the_file():
    shared = paint("Shared")
    floor = plane("Floor", material=shared)
    floor.modifiers.new("Array", "ARRAY")
    plane("Other", location=(0, 5, 0), material=shared).lmbake.role = "ignore"
    bake()
    floor.data.vertices[0].co.z = 1
    principled(floor.active_material).inputs["Roughness"].default_value = 0.9

    bake()

    assert "'Floor baked', 'Shared baked'" in bpy.context.scene.lmbake.report
    assert bpy.data.meshes["Floor baked"].vertices[0].co.z == 1
    assert bpy.data.meshes["Floor baked"].use_fake_user
