"""Which Maven artifacts a jar is and holds, and under which licences."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from compliance import licenses
from compliance.base.patterns import lazy_pattern
from compliance.base.values import replace
from compliance.formats.languages import java
from compliance.model.facts import BinaryFacts, EmbeddedPackage, Format

POM, MANIFEST, CLASSES = "pom", "jar-manifest", "java-package"
_MANIFEST = "META-INF/MANIFEST.MF"
_MAVEN = lazy_pattern(r"(?:^|/)META-INF/maven/([^/]+)/([^/]+)/pom\.(properties|xml)$")
_CLASS_MAGIC = b"\xca\xfe\xba\xbe"
_CLASS_FOLDER = lazy_pattern(r"^(?:META-INF/versions/\d+/|(?:BOOT|WEB)-INF/classes/|classes/)")
_FILE_NAME = lazy_pattern(
    r"(.+?)(?:(?:[-_]v?|(?=\d+\.\d))(\d[\w.]*(?:-(?:SNAPSHOT|(?:rc|beta|alpha)[\d.]*))?)(?:-.*)?)?"
)
# Owners with so many projects that only the next part of a package's name tells which it is.
_HOSTS = lazy_pattern(
    r"(?:com|io|org|net)/(?:apache|eclipse|google|github|gitlab|sun|sf|sourceforge|codehaus|"
    r"jboss|fasterxml|springframework|glassfish|jetbrains)/[^/]+|(?:[a-z]{2,3}|javax|jakarta)/[^/]+"
    r"|[^/]+"
)
# Fewer classes than this in a foreign package are usually there to reach its private parts.
_FEWEST_CLASSES = 5
_ADDRESSES = (
    (r"apache\.org/licenses/license-2\.0", "Apache-2.0"),
    (r"eclipse\.org/.*epl-?v?1\.?0", "EPL-1.0"),
    (r"eclipse\.org/.*epl-?v?2\.?0", "EPL-2.0"),
    (r"eclipse\.org/.*edl-v10", "BSD-3-Clause"),
    (r"mozilla\.org/.*mpl/2\.0", "MPL-2.0"),
    (r"mozilla\.org/.*mpl-1\.1", "MPL-1.1"),
    (r"gnu\.org/software/classpath/license", "GPL-2.0-only WITH Classpath-exception-2.0"),
    (r"bouncycastle\.org/licen[cs]e", "MIT"),
    (r"creativecommons\.org/publicdomain/zero/1\.0", "CC0-1.0"),
)
_NAMED_IN_ADDRESS = lazy_pattern(
    r"(?:opensource|spdx|gnu)\.org/licenses?/(?:old-licenses/)?([\w.+-]+?)"
    r"(?:-license|-standalone)?(?:\.en)?(?:\.php|\.html|\.txt)?/?$"
)


class JarContents:
    """Notes the members of one archive as they stream by, in case it is a jar."""

    def __init__(self) -> None:
        self._roots: Counter[str] = Counter()
        self._manifest: dict[str, str] = {}
        self._properties: dict[tuple[str, str], dict[str, str]] = {}
        self._poms: dict[tuple[str, str], java.Pom] = defaultdict(java.Pom)

    @staticmethod
    def wants(name: str) -> bool:
        """Tell whether `add_document` should be given this member."""
        return name == _MANIFEST or ("/pom." in name and bool(_MAVEN.search(name)))

    def add_document(self, name: str, data: bytes) -> None:
        """Read a manifest, a `pom.properties` or a `pom.xml`."""
        if not (match := _MAVEN.search(name)):
            self._manifest = java.parse_manifest(data)
        elif match[3] == "xml":
            self._poms[match[1], match[2]] = java.parse_pom(data)
        else:
            self._properties[match[1], match[2]] = java.parse_properties(data)

    def add_member(self, name: str, head: bytes) -> None:
        """Count a member if it is a compiled class."""
        if name.endswith(".class") and head.startswith(_CLASS_MAGIC):
            root = _HOSTS.match(posixpath.dirname(_CLASS_FOLDER.sub("", name)))
            self._roots[root[0].replace("/", ".") if root else ""] += 1

    def facts(self, path: str) -> BinaryFacts | None:
        """Return the facts of the archive at `path`, or None if it is no jar."""
        if not self._roots and not (self._properties and self._manifest):
            return None
        stem = posixpath.splitext(posixpath.basename(path))[0]
        artifacts = {key: self._artifact(key) for key in sorted({*self._properties, *self._poms})}
        key = self._main_key(list(artifacts), stem)
        main = artifacts.pop(key) if key else self._from_manifest(stem)
        stated = java.bundle_licenses(self._manifest.get("bundle-license", ""))
        if not main.license and not main.detail:
            main = licensed(main, stated)
        packages = [replace(main, main=True), *artifacts.values()]
        plain = key in self._poms and not artifacts and not self._poms[key].shades
        others = () if plain else self._other_classes(packages)
        return BinaryFacts(Format.JAR, packages=(*packages, *others))

    def _artifact(self, key: tuple[str, str]) -> EmbeddedPackage:
        properties, pom = self._properties.get(key, {}), self._poms.get(key, java.Pom())
        name = f"{properties.get('groupId', key[0])}:{properties.get('artifactId', key[1])}"
        package = EmbeddedPackage("maven", name, properties.get("version", pom.version), POM)
        # Every parent that the Apache Software Foundation publishes passes on its licence.
        if not pom.licenses and f"{pom.parent_group}.".startswith("org.apache."):
            return replace(package, license="Apache-2.0")
        return licensed(package, pom.licenses)

    def _main_key(self, keys: list[tuple[str, str]], stem: str) -> tuple[str, str] | None:
        """The artifact that the file is named after, else the one that explains the classes."""
        named = [key for key in keys if f"{stem}-".lower().startswith(f"{key[1]}-".lower())]
        if named:
            return max(named, key=lambda key: len(key[1]))
        if len(keys) == 1 and all(_explains(":".join(keys[0]), root) for root in self._roots):
            return keys[0]
        start = self._manifest.get("main-class", "")
        starting = [key for key in keys if start.startswith(f"{key[0]}.")]
        return starting[0] if len(starting) == 1 else None

    def _from_manifest(self, stem: str) -> EmbeddedPackage:
        match = _FILE_NAME.fullmatch(stem)
        name, version = match.groups() if match else (stem, None)
        stated = self._manifest.get("implementation-version") or self._manifest.get(
            "bundle-version"
        )
        return EmbeddedPackage("maven", name or "jar", version or stated or None, MANIFEST)

    def _other_classes(self, packages: list[EmbeddedPackage]) -> Iterator[EmbeddedPackage]:
        """Artifacts that Gradle or Ant built leave only their classes when they are shaded."""
        roots = [root for root, _ in self._roots.most_common() if root]
        start = self._manifest.get("main-class", "")
        own = [r for r in roots if _explains(packages[0].name, r) or start.startswith(f"{r}.")]
        others = [
            r for r in roots if r not in own and not any(_explains(p.name, r) for p in packages)
        ]
        for root in sorted(others if own else others[1:]):
            if (count := self._roots[root]) >= _FEWEST_CLASSES:
                yield EmbeddedPackage("maven", root, None, CLASSES, detail=f"{count} classes")


def _explains(artifact: str, root: str) -> bool:
    """Tell whether classes in the package `root` are named as those of `artifact` would be."""
    word = re.sub(r"[\W_]", "", root.rpartition(".")[2].lower())
    return word in re.sub(r"[\W_]", "", artifact.lower())


def licensed(package: EmbeddedPackage, stated: Iterable[tuple[str, str]]) -> EmbeddedPackage:
    """Add the stated licences, a choice in Maven. One that is not understood leaves all open."""
    found = {name or address: _license_of(name, address) for name, address in stated}
    if not found:
        return package
    if not all(found.values()):
        return replace(package, detail=f"licence given as {', '.join(found)}")
    return replace(
        package, license=licenses.normalize(" OR ".join(f"({x})" for x in found.values()))
    )


def _license_of(name: str, address: str) -> str | None:
    if name and (found := licenses.from_package_tag(name)):
        return found
    address = (address or name).lower()
    if known := next((spdx for pattern, spdx in _ADDRESSES if re.search(pattern, address)), None):
        return known
    match = _NAMED_IN_ADDRESS.search(address)
    return licenses.from_package_tag(match[1]) if match else None
