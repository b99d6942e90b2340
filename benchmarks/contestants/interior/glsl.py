"""The experts' shaders: light per vertex, one read of a texture array and one of the shadow map."""

from benchmarks.contestants.glsl import ENCODE
from benchmarks.contestants.interior.merging import SHADOW_OFFSET
from benchmarks.scenes.view import AMBIENT, INTENSITY, SUN

INPUTS = ("position", "normal", "uv", "color", "mvp")


def vertex(sun_matrix, names=INPUTS):
    """The source without its version line. `names` are the engine's own for its inputs."""
    position, normal, uv, color, matrix = names
    return f"""
layout(location = 0) in vec3 {position};
in vec3 {normal}; in vec2 {uv}; in vec4 {color};
uniform mat4 {matrix};
out vec4 shade; out vec3 texel; out vec3 shadow;
void main() {{
    shade = vec4({color}.rgb, {INTENSITY} * max(-dot({normal}, vec3{SUN}), 0.0));
    texel = vec3({uv}, {color}.a);
    vec4 lifted = vec4({position} + {SHADOW_OFFSET} * {normal}, 1.0);
    shadow = 0.5 + 0.5 * (mat4{tuple(sun_matrix.T.ravel().tolist())} * lifted).xyz;
    gl_Position = {matrix} * vec4({position}, 1.0);
}}
"""


FRAGMENT = f"""
uniform highp sampler2DArray layers;
uniform highp sampler2DShadow shadows;
in vec4 shade; in vec3 texel; in vec3 shadow;
out vec4 pixel;
{ENCODE}
void main() {{
    float light = {AMBIENT} + shade.a * texture(shadows, shadow);
    pixel = vec4(encode(texture(layers, texel).rgb * shade.rgb * light), 1.0);
}}
"""
DEPTH_ONLY = "void main() {}"


def casting(names=INPUTS):
    """The vertex shader of the shadow map."""
    position, *_, matrix = names
    return f"""
layout(location = 0) in vec3 {position};
uniform mat4 {matrix};
void main() {{ gl_Position = {matrix} * vec4({position}, 1.0); }}
"""
