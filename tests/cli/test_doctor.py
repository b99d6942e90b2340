"""What `stillmesh doctor` says about the driver."""

import platform
import sys
from importlib.metadata import metadata

import pytest

import stillmesh as sm
from stillmesh.cli import doctor
from stillmesh.packet import layout


@pytest.fixture
def findings(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_EXTRAS", {})
    monkeypatch.setattr(doctor, "_window", lambda: "Not tried.")

    def run():
        assert doctor.run(None) == 0
        return {line.split()[1]: line for line in capsys.readouterr().out.splitlines()[1:]}

    return run


def test_it_checks_every_extra():
    assert {*doctor._EXTRAS, "all"} == set(metadata("stillmesh").get_all("Provides-Extra"))


def test_it_names_the_driver_profile_and_who_chose_it(findings, monkeypatch):
    monkeypatch.delenv("STILLMESH_PROFILE", raising=False)
    assert "software profile, for device 0" in findings()["profile"]
    monkeypatch.setenv("STILLMESH_PROFILE", "gpu")
    assert "gpu profile, set by STILLMESH_PROFILE" in findings()["profile"]


@pytest.mark.parametrize(
    ("system", "advice"), [("Linux", "EGL"), ("Windows", "maker's"), ("Darwin", "virtual machine")]
)
def test_advice_on_a_software_driver_suits_the_system(findings, monkeypatch, system, advice):
    monkeypatch.setattr(platform, "system", lambda: system)
    line = findings()["pictures"]
    assert advice in line and ("EGL" in line) == (system == "Linux")


def test_it_notices_a_driver_that_averages_srgb_bytes(findings, monkeypatch):
    assert findings()["averages"].startswith("yes")
    from stillmesh.hosts.gl import targets

    # With plain formats in place of sRGB ones, this driver averages as such a driver does.
    monkeypatch.setattr(
        layout, "PIXEL_LAYOUTS", (layout.PIXEL_LAYOUTS[1], *layout.PIXEL_LAYOUTS[1:])
    )
    monkeypatch.setitem(targets._COLOR_FORMATS, layout.TargetKind.COLOR, ["RGBA8"])
    monkeypatch.setitem(targets._TRANSFERS, "RGBA8", targets._TRANSFERS["SRGB8_ALPHA8"])
    monkeypatch.setattr(targets, "_PICTURE_FORMATS", ("RGBA8",))
    assert "distant textures and smoothed edges come out darker" in findings()["averages"]


@pytest.mark.parametrize(
    ("machine", "cure"),
    [
        ("aarch64", "which has no wheel for Linux on Arm"),
        ("ARM64", "which has no wheel for Windows on Arm"),
        ("arm64", r'pip install "\.\[ao\]"'),
    ],
)
def test_baking_without_embreex_gives_a_cure_for_the_machine(monkeypatch, machine, cure):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setitem(sys.modules, "embreex.rtcore_scene", None)
    with pytest.raises(sm.Error, match=f"needs the embreex package.*{cure}"):
        sm.bake_ambient_occlusion(sm.Mesh.box())
