"""Saving a rendered image."""

import errno
import resource
import signal

import numpy as np
import PIL.Image
import pytest
from pictures import flat_frame, quad


@pytest.fixture
def glass(screen, camera):
    """Renders faint red glass over a background."""

    def render(background):
        frame = flat_frame(camera, background=background)
        frame.draw(quad(size=3), color=(1, 0, 0, 0.1))
        return screen.render(frame)

    return render


@pytest.mark.parametrize("suffix", ["jpg", "JPEG", "jfif", "ppm", "bmp"])
def test_a_format_without_alpha_gets_the_picture_over_black(glass, tmp_path, suffix):
    glass("transparent").save(tmp_path / f"glass.{suffix}")
    with PIL.Image.open(tmp_path / f"glass.{suffix}") as saved:
        found = np.asarray(saved)[[1, 32], [1, 32]].astype(int)
    expected = glass("black").color[[1, 32], [1, 32], :3]
    assert int(expected[1, 0]) == pytest.approx(89, abs=1)
    np.testing.assert_allclose(found, expected, atol=3)


def test_a_full_disk_leaves_the_older_file_and_nothing_else(glass, tmp_path):
    image, path = glass("black"), tmp_path / "glass.bmp"
    path.write_bytes(b"older")
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limit[1]))
    try:
        with pytest.raises(OSError) as caught:
            image.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(path))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"older")


def test_saving_again_keeps_a_link_and_the_files_permissions(glass, tmp_path):
    real, link = tmp_path / "real.png", tmp_path / "link.png"
    real.touch(0o600)
    link.symlink_to(real)
    image = glass("transparent")
    image.save(link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    with PIL.Image.open(real) as saved:
        np.testing.assert_array_equal(saved, image.color)
    with pytest.raises(FileNotFoundError, match=r"gone.a\.png"):
        image.save(tmp_path / "gone" / "a.png")
