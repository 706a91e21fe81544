"""The documents of real wheels. What each lacks is model-labelled from its licence files."""

import json

import pytest

from compliance.documents.sbom.identity import listed_as
from compliance.model.kinds import Code
from tests.support.command import publish_wheels
from tests.support.documents import cyclonedx_file, spdx_file
from tests.support.environment import ROOT, pinned_wheel
from tests.support.sbom_checks import ntia_report, syft_packages, valid_cyclonedx, valid_spdx

EXAMPLE = ROOT / "examples"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("gmpy2-*", set()),
        ("numpy-2.5.5-*musllinux*", set()),
        ("nvidia_cuda_runtime_cu12-*", set()),
        # It names libquadmath and links to the LGPL, but holds only the GPL.
        ("numpy-1.26.4-*", {"libquadmath"}),
        # It holds the runtime exception without the GPL.
        ("scikit_learn-*", {"libgomp"}),
        # It holds the MIT texts of libxml2 and libxslt, and only a link to the LGPL.
        ("lxml-*", {"libiconv"}),
    ],
)
def test_notice_is_missing_exactly_where_the_wheel_lacks_the_text(pattern, expected, services):
    findings = services.assessor.check_paths([pinned_wheel(pattern)], fetch=False)[
        0
    ].assessment.findings
    assert {each.component for each in findings if each.code == Code.NOTICE_MISSING} == expected


@pytest.mark.parametrize("pattern", ["psycopg2_binary-*x86_64.whl", "numpy-*win_amd64.whl"])
def test_sboms_are_valid_and_syft_lists_every_library(pattern, services, tmp_path):
    file = services.assessor.check_paths([pinned_wheel(pattern)], fetch=False)[0]
    valid_spdx(spdx_file(file, [], services))
    path = tmp_path / "sbom.cdx.json"
    path.write_bytes(cyclonedx_file(file, [], services))
    valid_cyclonedx(path.read_bytes())
    libraries = {listed_as(component)[0] for _, component in file.assessment.components()}
    assert libraries and libraries <= {name for name, _, _ in syft_packages(path)}


def test_spdx_of_a_fully_traced_wheel_is_accepted_and_both_formats_reproduce(tmp_path):
    def run(folder, seed):
        options = ("--offline", "--config", EXAMPLE / "publish-wheels.toml", "--output", folder)
        formats = ("--format", "spdx", "--format", "cyclonedx")
        env = {"SOURCE_DATE_EPOCH": "1700000000", "PYTHONHASHSEED": seed}
        publish_wheels("sbom", EXAMPLE / "dist", *options, *formats, env=env)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    assert run(tmp_path / "one", "1") == run(tmp_path / "two", "2")
    (spdx,) = (tmp_path / "one").glob("*.spdx.json")
    assert "libgreet-1.0-1.ex1.src.rpm" in json.dumps(valid_spdx(spdx.read_bytes()))
    assert ntia_report(spdx)["isConformant"]
