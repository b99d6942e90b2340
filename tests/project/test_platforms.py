"""The platform checks can fail. `.ci/run` and `scripts/platforms` run the checks themselves."""

import pytest

from platforms import comparing, glslang

VERTEX = "out float shade; void main() { shade = 1.0; gl_Position = vec4(0.0); }"
FRAGMENT = "in float shade; out vec4 color; void main() { color = vec4(shade * 2.0); }"


@pytest.mark.parametrize(
    ("fragment", "refusing"),
    [
        (FRAGMENT, []),
        (FRAGMENT.replace("2.0", "2"), ["300es"]),  # only desktop GLSL converts an int
        (FRAGMENT.replace("in float", "in vec4"), ["330", "300es"]),  # only linking shows this
    ],
)
def test_glslang_refuses_what_a_dialect_forbids(tmp_path, fragment, refusing):
    headers, sources = glslang.headers(), (VERTEX, fragment)
    assert refusing == [d for d in headers if glslang.link(tmp_path / d, headers[d], sources)]


def test_a_wrong_picture_is_listed_and_the_next_is_compared(tmp_path):
    outcome = comparing.compare(lambda _: comparing.expected("shapes"), tmp_path, ["fog", "shapes"])
    assert outcome.summary == "1 of 2 scenes alike"
    assert [line.partition(":")[0] for line in outcome.failures] == ["fog"]
