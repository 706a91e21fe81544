from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compliance.base.errors import FormatError, SourceInvalidError, SourceMissingError
from compliance.base.files import sha256_of
from compliance.ecosystems.conda.recipe import sources_of
from compliance.model.assessment import Package
from compliance.model.kinds import PackageKind
from tests.support.archives import saved, tarred

TARBALL = tarred({"lib-1/a.c": b"int a;"}, "gz")
SOURCE = f"{{url: 'https://example.org/lib-1.tar.gz', sha256: {sha256_of(TARBALL)}}}"


@pytest.fixture
def fetch(wire):
    def run(recipe):
        files = {f"info/recipe/{name}": text.encode() for name, text in recipe.items()}
        archive = saved(Path("repo/lib-1-0.tar.bz2"), tarred(files, "bz2"))
        saved(Path("repo/lib-1.tar.gz"), TARBALL)
        package = Package(
            PackageKind.CONDA, "lib", "1", checksum=sha256_of(archive), location=archive.name
        )
        source = wire(offline=True, source_repos=("repo",)).collector.package_source(package, None)
        return [each.filename for each in source.files]

    return run


@pytest.mark.parametrize(
    "recipe",
    [
        {"meta.yaml": f"source: {SOURCE[:-1]}, patches: null}}"},
        {"meta.yaml": f"source: [{SOURCE[:-1]}, patches: [p/a.diff]}}]", "parent/p/a.diff": "-"},
        {"meta.yaml": f"\ufeffsource:\r\n- {SOURCE}\r\n- path: extra\r\n", "extra/b.c": "int b;"},
        {"rendered_recipe.yaml": f"recipe: {{source: [{SOURCE}]}}"},
        {"rendered_recipe.yaml": f"finalized_sources: []\nfinalized_cache_sources: [{SOURCE}]"},
        {"rendered_recipe.yaml": f"recipe: {{staging_caches: [{{source: [{SOURCE}]}}]}}"},
    ],
)
def test_sources_are_found_in_each_shape_of_recipe(fetch, recipe):
    assert fetch(recipe) == ["lib-1.tar.gz", "lib-1-0.recipe.tar"]


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("package: {name: lib}", SourceMissingError, "lists a source"),
        ("source: {git_url: 'https://example.org/lib'}", SourceMissingError, "example.org/lib"),
        ("source: {path: /home/builder/lib}", SourceMissingError, "folder of its builder"),
        ("source: {url: 'https://example.org/lib-1.tar.gz'}", SourceMissingError, "no hash"),
        ("source: {url: 'https://example.org/a.rpm', md5: 1}", SourceMissingError, "repackages"),
        ("source: {url: 'https://example.org/lib-1.tar.gz', md5: 1}", SourceInvalidError, "md5"),
        (f"source: {SOURCE}\nchannel: https://a:pw@example.org/", SourceMissingError, "login"),
        ("source: [", SourceInvalidError, "not valid YAML"),
    ],
)
def test_recipe_that_does_not_lead_to_an_exact_source_is_refused(fetch, text, error, words):
    with pytest.raises(error, match=words):
        fetch({"meta.yaml": text})


@given(st.lists(st.sampled_from([*"[]{}:,-\n *a1", "source: ", "url: ", "patches: ", "recipe: "])))
def test_any_text_is_read_or_refused(parts):
    with suppress(FormatError):
        for source in sources_of({"meta.yaml": "".join(parts).encode()}, "lib"):
            assert all(isinstance(each, str) for each in (*source.urls, *source.patches))
