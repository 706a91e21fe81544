"""Proving that a library without a build id is the image's, after patchelf has changed it."""

import pytest

from compliance.base.files import sha256_of
from publish.api import inspect, load_settings
from tests.support.bundles import bundle
from tests.support.rpm_world import build_rpms, make_rootfs, run
from tests.support.wheels import make_library

NO_BUILD_ID = ["-Wl,--build-id=none"]


@pytest.mark.parametrize(
    ("result", "named", "proven"),
    [(1, True, True), (2, True, False), (1, False, False)],
    ids=["the same", "other code", "other name hash"],
)
def test_name_hash_and_code_prove_it_only_together(tmp_path, result, named, proven):
    def library(folder, result):
        source = f"int answer(void) {{ return {result}; }}"
        return make_library(tmp_path / folder, "libgmp.so.10", source, NO_BUILD_ID)

    packaged, bundled = library("packaged", 1), library("bundled", result)
    gmp = build_rpms(tmp_path, "gmp-6.2-1.el10", {"gmp": {"/usr/lib64/libgmp.so.10": packaged}})
    root = make_rootfs(tmp_path / "root", gmp.rpms)
    name = f"libgmp-{sha256_of(packaged)[:8] if named else '0123abcd'}.so.10"
    run("patchelf", "--set-soname", name, bundled)
    wheel = bundle(files={f"demo.libs/{name}": bundled.read_bytes()})
    (found,) = inspect(wheel, settings=load_settings(images=[f"rootfs:{root}"], offline=True))
    ((_, component),) = found.components()
    kinds = {each.kind for each in component.evidence}
    assert (component.origin.confidence == "proven") is proven
    assert ({"code-bytes", "name-hash"} <= kinds) is proven
