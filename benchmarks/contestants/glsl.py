"""The experts' shader: light per vertex, and no more of a transform than the scene needs."""

from benchmarks.scenes.view import AMBIENT, INTENSITY, SUN

ENCODE = """
vec3 encode(vec3 linear) {
    vec3 curve = 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055;
    return mix(curve, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
}
"""

FRAGMENT = f"""
in vec3 shade;
out vec4 pixel;
{ENCODE}
void main() {{ pixel = vec4(encode(shade), 1.0); }}
"""

TURN = (
    "mat2 yaw = mat2(turn.x, -turn.y, turn.y, turn.x);"
    "p.xz = yaw * p.xz; n.xz = yaw * n.xz; p = p * turn.z + offset;"
)
# Merged vertices are in world space already. A rigid turn keeps normals at unit length.
PLACEMENTS = {
    "merged": ("", ""),
    "moved": ("in vec3 offset;", "p += offset;"),
    "turned": ("in vec3 offset; in vec3 turn;", TURN),
    "tinted": ("in vec3 offset; in vec3 turn; in vec3 tint;", TURN + "albedo *= tint;"),
    "object": ("uniform mat4 matModel;", "n = normalize(mat3(matModel) * n);"),
    "painted": (
        "uniform mat4 matModel; uniform vec4 colDiffuse;",
        "n = normalize(mat3(matModel) * n); albedo *= colDiffuse.rgb;",
    ),
}


def placement_of(world):
    if not world.is_crowd:
        return "merged"
    return "turned" if world.moves is None else "moved"


def vertex(placement, names=("position", "normal", "color", "mvp")):
    """The source without its version line. `names` are the engine's own for its inputs."""
    position, normal, color, matrix = names
    inputs, place = PLACEMENTS[placement]
    return f"""
in vec3 {position}; in vec3 {normal}; in vec4 {color};
{inputs}
uniform mat4 {matrix};
out vec3 shade;
void main() {{
    vec3 p = {position}, n = {normal}, albedo = {color}.rgb;
    {place}
    shade = albedo * ({AMBIENT} + {INTENSITY} * max(-dot(n, vec3{SUN}), 0.0));
    gl_Position = {matrix} * vec4(p, 1.0);
}}
"""
