"""What `stillmesh doctor` says about the driver."""

import platform

import pytest

from stillmesh.cli import doctor


@pytest.fixture
def findings(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_EXTRAS", {})
    monkeypatch.setattr(doctor, "_window", lambda: "Not tried.")

    def run():
        assert doctor.run(None) == 0
        return {line.split()[1]: line for line in capsys.readouterr().out.splitlines()[1:]}

    return run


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
