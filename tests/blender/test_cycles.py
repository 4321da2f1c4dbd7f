"""The exported lightmap against a diffuse bake by Cycles."""

import math

import bpy
import numpy as np
import pytest
from stage import (
    background,
    bake,
    image,
    lamp,
    light_at,
    node,
    paint,
    plane,
    principled,
    sun,
    with_nodes,
)

AGREEMENT = 0.03
#: Along a side of the floor: the points at which light is read, and the squares that are compared.
SIDE, BLOCKS = 256, 4


def sunlight(_):
    lamp("SUN", 3, turn=(0.5, 0.3, 0), color=(1, 0.8, 0.6), angle=0.2)


def point(_):
    light = lamp("POINT", 100, (0.5, 0.2, 2), shadow_soft_size=0.2).data
    if bpy.app.version >= (4, 5):
        light.exposure, light.use_temperature, light.temperature = 1, True, 4000


def spot(_):
    lamp("SPOT", 200, (0.2, 0, 2), (0.1, 0.1, 0), spot_size=1.9, spot_blend=0.8)


def rectangle(_):
    lamp(
        "AREA", 50, (0.3, 0, 1.5), (0.3, 0, 0.6), shape="RECTANGLE", size=2, size_y=0.5
    ).scale.x = 1.5


def disc(_):
    lamp("AREA", 50, (0, 0.4, 1.5), shape="DISK", size=1.5)


def lamp_with_nodes(_):
    inputs = with_nodes(lamp("POINT", 20).data).node_tree.nodes["Emission"].inputs
    node(inputs["Color"], "Blackbody").inputs[0].default_value = 3500
    node(inputs["Strength"], "LightFalloff", "Quadratic").inputs["Strength"].default_value = 7


def emission(_):
    glow = paint("Glow", (0, 0, 0), Emission_Color=(1, 0.7, 0.5, 1), Emission_Strength=5)
    plane("Panel", 1, (0.3, 0, 1.5), glow)


def panorama(folder, turn=(0, 0, 1.1)):
    pixels = np.tile((0.1, 0.1, 0.1, 1), (32, 64, 1))
    pixels[20:26, 8:14, :3] = 30, 20, 10
    pixels[18:24, 40:50, :3] = 1, 3, 8
    world = background()
    world.inputs["Strength"].default_value = 0.7
    texture = node(world.inputs["Color"], "TexEnvironment", image=image(folder, pixels))
    mapping = node(texture.inputs[0], "Mapping")
    mapping.inputs["Rotation"].default_value = turn
    node(mapping.inputs[0], "TexCoord", "Generated")


def tilted_panorama(folder):
    panorama(folder, (0.3, 0, 2))


def sky_texture(_):
    # The shadow's edge stays clear of the squares' edges, where a texel's width would decide.
    node(background().inputs["Color"], "TexSky", sun_elevation=0.7, sun_rotation=0.6)


def plain_world(_):
    background().inputs["Color"].default_value = 0.3, 0.5, 0.9, 1


def wall(material):
    """Lit from the side, so that the floor sees only what it bounces."""
    plane("Wall", 3, (-1.5, 0, 1.6), material).rotation_euler.y = math.pi / 2
    lamp("SPOT", 300, (2, 0, 1.8), (0, math.pi / 2, 0), spot_size=0.7)


def procedural_in_a_group(_):
    group = bpy.data.node_groups.new("Pattern", "ShaderNodeTree")
    group.interface.new_socket("Tint", in_out="INPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    diffuse = node(group.nodes.new("NodeGroupOutput").inputs[0], "BsdfDiffuse")
    checker = node(diffuse.inputs["Color"], "TexChecker")
    checker.inputs["Scale"].default_value = 16
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], checker.inputs["Color1"])
    material = paint("Checked")
    surface = material.node_tree.get_output_node("ALL").inputs[0]
    node(surface, "Group", node_tree=group).inputs[0].default_value = 0.9, 0.4, 0.1, 1
    wall(material)


def mapped_texture(folder):
    pixels = np.ones((256, 256, 4))
    pixels[:128, :, :3], pixels[128:, :128, :3] = (0.9, 0.4, 0.3), (0.3, 0.5, 0.9)
    material = paint("Painted")
    mix = node(principled(material).inputs[0], "Mix", 2, data_type="RGBA", blend_type="MULTIPLY")
    mix.inputs[0].default_value, mix.inputs[7].default_value = 1, (0.5, 0.9, 0.7, 1)
    texture = node(mix.inputs[6], "TexImage", image=image(folder, pixels, "png"))
    mapping = node(texture.inputs[0], "Mapping")
    mapping.inputs["Location"].default_value = 0.2, 0.1, 0
    mapping.inputs["Scale"].default_value = 0.7, 0.6, 1
    node(mapping.inputs[0], "UVMap", uv_map="UVMap")
    wall(material)


def cut_out(folder):
    pixels = np.ones((64, 64, 4))
    pixels[:24, :, 3] = 0.3
    pixels[24:, :40, 3] = 0.7
    material = paint("Leaves", (0, 0, 0))
    node(
        principled(material).inputs["Alpha"],
        "TexImage",
        "Alpha",
        image=image(folder, pixels, "png"),
    )
    plane("Leaves", 1.6, (0, 0, 1), material)
    sun()


def cycles_bake(floor):
    """The light on a plane, by rows of y and columns of x."""
    scene, target = bpy.context.scene, bpy.data.images.new("Cycles", SIDE, SIDE, float_buffer=True)
    nodes = floor.active_material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image, nodes.active.select = target, True
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 32, False
    scene.cycles.sample_clamp_indirect, scene.cycles.use_adaptive_sampling = 0, False
    bpy.ops.object.bake(type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"})
    return np.reshape(target.pixels[:], (SIDE, SIDE, 4))[..., :3]


def blocks(pixels):
    side = math.isqrt(pixels.size // 3) // BLOCKS
    return pixels.reshape(BLOCKS, side, BLOCKS, side, 3).mean((1, 3))


CASES = [
    sunlight, point, spot, rectangle, disc, lamp_with_nodes, emission, plain_world, panorama,
    tilted_panorama, sky_texture, procedural_in_a_group, mapped_texture, cut_out,
]  # fmt: skip


@pytest.mark.parametrize("build", CASES)
def test_the_lightmap_agrees_with_cycles(export, tmp_path, build):
    build(tmp_path)
    if bpy.context.scene.world:
        # Its shadow shows which way the sky is turned.
        plane("Shade", 0.8, (0, 0, 0.4), paint("Black", (0, 0, 0)))
    floor = plane("Floor", material=paint("Floor"))
    bpy.context.scene.lmbake.size = "512"
    theirs = blocks(cycles_bake(floor))

    bake()
    steps = (np.arange(SIDE) + 0.5) / SIDE * 2 - 1
    ours = blocks(light_at(export(), *((x, y, 0) for y in steps for x in steps), name="Floor"))

    print(f"\n{build.__name__}: worst block {abs(ours / theirs - 1).max():.1%}")
    np.testing.assert_allclose(ours, theirs, rtol=AGREEMENT)


def test_glass_lets_tinted_light_through(export):
    # Cycles would shade this floor, and light it by caustics alone.
    plane("Floor", material=paint("Black", (0, 0, 0)))
    plane("Pane", 3, (0, 0, 1), paint("Glass", (1, 0.5, 0.25), Transmission_Weight=1))
    sun()

    bake()

    np.testing.assert_allclose(light_at(export(), (0, 0, 0))[0], (1, 0.5, 0.25), rtol=AGREEMENT)
