"""Looking for a file's package: in the build images, then in their repositories."""

import logging
from collections.abc import Sequence

import msgspec

from compliance.base.errors import TransientError
from compliance.base.values import replace
from compliance.ecosystems.interface import Stated
from compliance.ecosystems.registry import Ecosystems
from compliance.images.interface import Image, PackagedFile
from compliance.images.store import ImageStore, Opened
from compliance.model.assessment import Package
from compliance.model.facts import Artifact, BinaryKind, Evidence, Format
from compliance.model.kinds import Confidence
from compliance.model.settings import Declaration
from compliance.net.cache import Cache
from compliance.origins.image_builds import recipe_of
from compliance.origins.proof import Proof, prove
from compliance.origins.subject import Subject
from compliance.origins.versions import releases_of, same_build

log = logging.getLogger(__name__)

_REBUILT = (
    "manylinux2014 builds its own libcrypt from libxcrypt, and builds it anew from time to time. "
    "Give --image the tag or digest that this wheel was built in: cibuildwheel's log shows it."
)


class Found(msgspec.Struct, frozen=True):
    """What is known so far of a file's package."""

    confidence: Confidence = Confidence.UNKNOWN
    package: Package | None = None
    image: Image | None = None
    """The image that holds the file."""
    repositories_of: Image | None = None
    """The image whose repositories and keys serve to fetch the source."""
    evidence: tuple[Evidence, ...] = ()
    notes: tuple[str, ...] = ()
    refuted: str | None = None
    """How the image contradicts the package that the wheel's SBOM names."""
    unowned: str | None = None
    """Its path in `image`, if no package owns it."""
    recipe: Declaration | None = None
    """What the image says that it built such a file from."""

    @property
    def settled(self) -> bool:
        """Tell whether the file itself was found, in a package or outside any."""
        return self.confidence is Confidence.PROVEN or self.image is not None


class PackageFinder:
    """Finds the packages of one artifact's files, in two steps of rising cost.

    `fetching` says that sources are about to be fetched, so the network is expected.
    """

    def __init__(
        self,
        artifact: Artifact,
        images: ImageStore,
        ecosystems: Ecosystems,
        cache: Cache,
        *,
        fetching: bool,
        has_source_repos: bool,
    ) -> None:
        self._filename, self._platforms = artifact.filename, artifact.platforms
        self._cache = cache
        self._images = images
        self._ecosystems = ecosystems
        self._fetching = fetching
        self._has_source_repos = has_source_repos

    def nearby(self, subject: Subject, stated: Stated | None) -> Found:
        """Take what the wheel states, and look in the images that the user gave."""
        found = self._stated(stated) if stated else Found()
        if not _packageable(subject):
            return found
        opened = self._images.given(self._arch(subject))
        found = self._in_images(subject, found, opened)
        if stated and any(each.kind == "sbom" for each in stated.evidence):
            return _against_sbom(subject, stated.package, found, opened.images)
        return found

    def further(self, subject: Subject, stated: Stated | None, found: Found, owed: bool) -> Found:
        """Try the default image and the repositories. `owed` says that a source may be due."""
        if found.settled or not _packageable(subject):
            return found
        lacking = owed and not self._can_fetch(found.package)
        # Only then does the job fail without an answer, which is worth a download.
        essential = lacking and self._fetching
        opened = self._images.given(self._arch(subject))
        if essential and not self._images.references:
            opened = self._images.default(self._filename, self._platforms, self._arch(subject))
            found = self._in_images(subject, found, opened)
        has_repositories = opened.images or (self._fetching and self._has_source_repos)
        if found.settled or not (essential or has_repositories):
            return found
        try:
            found = self._in_repositories(subject, stated, found, opened.images, lacking)
        except TransientError as error:
            if not essential:
                log.warning("%s was not looked up in a repository: %s", subject.file.path, error)
                return found
            if (found := self._in_earlier_images(subject, found, opened)).settled:
                return found
            raise
        return self._in_earlier_images(subject, found, opened) if essential else found

    def build_images(self, subject: Subject, *, owed: bool) -> Opened:
        """Return the images whose static archives the file may hold.

        The official image is a guess, so it is pulled only if a source is `owed`.
        """
        arch, wheel = self._arch(subject), (self._filename, self._platforms)
        if self._images.references or not self._fetching:
            return self._images.given(arch)
        if self._images.configured(*wheel):
            return self._images.default(*wheel, arch)
        try:
            return self._images.default(*wheel, arch) if owed else Opened()
        except TransientError as error:
            # The sdist or the build's downloads may yet supply that source.
            log.warning("Going on without the official image: %s", error)
            return Opened(notes=(f"The official image could not be read: {error}",))

    def listed(self, package: Package, images: Sequence[Image]) -> Package:
        """Return `package` with what its source needs, if a repository must and can tell that."""
        if self._can_fetch(package) or not self._fetching:
            return package
        return self._ecosystems.look_up(package, images) or package

    def recipe(self, image: Image, path: str) -> Declaration | None:
        """Return the sources of a file that an official image built by hand."""
        return recipe_of(image, path, self._cache)

    def _in_images(self, subject: Subject, found: Found, opened: Opened) -> Found:
        found = _in_images(subject, found, opened)
        if found.image and found.unowned:
            return replace(found, recipe=self.recipe(found.image, found.unowned))
        if _is_from_manylinux(subject, self._platforms) and opened.images and not found.settled:
            return replace(found, notes=(*found.notes, _REBUILT))
        return found

    def _in_earlier_images(self, subject: Subject, found: Found, tried: Opened) -> Found:
        """A file that was repaired twice came with another wheel, and from that wheel's image."""
        if len(subject.name.hashes) < 2 or found.settled or self._can_fetch(found.package):
            return found
        for opened in self._images.earlier(self._platforms, self._arch(subject)):
            if opened != tried:
                further = self._in_images(subject, found, opened)
                if further.settled:
                    return further
                found = replace(found, notes=further.notes)
        return found

    def _stated(self, stated: Stated) -> Found:
        package = stated.package
        if self._ecosystems[package.kind].is_exact(package):
            return Found(Confidence.STATED, package, evidence=stated.evidence)
        note = f"It is marked as build {package.version}, but nothing names the vendor."
        return Found(evidence=stated.evidence, notes=(note,))

    def _can_fetch(self, package: Package | None) -> bool:
        return package is not None and self._ecosystems[package.kind].can_fetch(package)

    def _in_repositories(
        self,
        subject: Subject,
        stated: Stated | None,
        found: Found,
        images: Sequence[Image],
        lacking: bool,
    ) -> Found:
        """Prove the file against a repository's, else complete the stated package from there."""
        hint = stated.package if stated else None
        candidates = self._ecosystems.locate(subject.file, subject.original_names, hint, images)
        proof = prove(subject, candidates)
        if proof and proof.original.package:
            home = _image_of_distro(proof.original.package, images)
            return replace(_proven(proof, found), repositories_of=home)
        if lacking and found.package:
            listed = self._ecosystems.look_up(found.package, images)
            return replace(found, package=listed or found.package)
        return found

    def _arch(self, subject: Subject) -> str | None:
        """Return the wheel's own architecture: it may also hold programs for other machines."""
        for platform in self._platforms:
            _, linux, rest = platform.partition("linux")
            if linux:
                return rest.lstrip("0123456789_")
        return next(iter(subject.file.facts.arches), None)


def _in_images(subject: Subject, found: Found, opened: Opened) -> Found:
    for image in opened.images:
        candidates = image.candidates(subject.file, subject.original_names, subject.name.hashes)
        proof = prove(subject, candidates)
        if proof and proof.original.package:
            return replace(_proven(proof, found), image=image, repositories_of=image)
        if proof:
            note = (
                f"It is {proof.original.path} of {image.name.reference}, which no package "
                "owns, or which has changed since it was installed."
            )
            # The image shows that this is not a packaged file, whatever the wheel states.
            evidence = (*proof.evidence, *found.evidence)
            found = Found(
                image=image, evidence=evidence, notes=(note,), unowned=proof.original.path
            )
    notes = opened.notes
    if opened.images and found.image is None:
        names = ", ".join(image.name.reference for image in opened.images)
        notes += (f"It matches no file of {names}.",)
    home = _image_of_distro(found.package, opened.images)
    return replace(found, repositories_of=home, notes=(*found.notes, *notes))


def _against_sbom(subject: Subject, named: Package, found: Found, images: Sequence[Image]) -> Found:
    """Note where the image shows that the file is not that of the package which the SBOM names.

    auditwheel asks which package owns a path, so it misses a file that was installed over it.
    """
    said = f"The wheel's SBOM says that it is from {named.name} {named.version}"
    if found.image and found.package is None:
        where = found.image.name.reference
        return replace(found, refuted=f"{said}, but in {where} it is no file of that package.")
    if found.image and found.package and not releases_of(named) & releases_of(found.package):
        proven = f"{found.package.name} {found.package.version}"
        return replace(found, refuted=f"{said}, but its content shows that it is from {proven}.")
    for image in () if found.settled else images:
        for each in image.candidates(subject.file, subject.original_names, subject.name.hashes):
            if each.package and same_build(each.package, named) and _differs(subject, each):
                where = f"{each.path} of {image.name.reference}"
                refuted = f"{said}, but it differs from that package's {where}."
                return Found(evidence=found.evidence, notes=found.notes, refuted=refuted)
    return found


def _differs(subject: Subject, packaged: PackagedFile) -> bool:
    """Tell whether it has other code. Failing to prove a copy is not enough for that."""
    facts = subject.file.facts
    if facts.build_id or packaged.build_id:
        return facts.build_id != packaged.build_id
    return facts.code_sha256 != packaged.code_sha256


def _is_from_manylinux(subject: Subject, platforms: Sequence[str]) -> bool:
    in_2014 = any(each.startswith(("manylinux2014", "manylinux_2_17")) for each in platforms)
    return in_2014 and subject.name.stem == "libcrypt"


def _packageable(subject: Subject) -> bool:
    facts = subject.file.facts
    return facts.format is Format.ELF and facts.kind is not BinaryKind.DATA and not facts.error


def _proven(proof: Proof, before: Found) -> Found:
    evidence = tuple(dict.fromkeys((*proof.evidence, *before.evidence)))
    return Found(Confidence.PROVEN, proof.original.package, evidence=evidence)


def _image_of_distro(package: Package | None, images: Sequence[Image]) -> Image | None:
    """Return an image of the package's vendor: another's may hold another build of that name."""
    if package is None:
        return None
    vendor = package.distro and package.distro.id
    fitting = [each for each in images if (each.distro and each.distro.id) == vendor]
    fitting.sort(key=lambda each: each.distro != package.distro)
    return next(iter(fitting), None)
