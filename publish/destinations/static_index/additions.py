"""Planning the immutable files of a run: sources, documents, and the files themselves."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from compliance.base.errors import ConflictError, InputError
from compliance.base.files import sha256_of
from compliance.base.values import replace
from compliance.model.assessment import Checked, PublishedSource, SourceFile
from compliance.model.facts import ArtifactKind
from compliance.model.record import Amendment, Record
from compliance.net.cache import Cache
from compliance.net.stores import Copy
from publish.destinations.interface import Verb
from publish.destinations.static_index.claims import Claims
from publish.destinations.static_index.files import Files, Step
from publish.destinations.static_index.names import check_names, identity
from publish.destinations.static_index.signatures import Signatures
from publish.destinations.static_index.stored_release import StoredRelease
from publish.index.amendments import HOW_TO_SIGN, Amender
from publish.index.differences import Difference
from publish.index.documents import Documents
from publish.index.markers import HOSTED, HOSTED_SUFFIX, PRUNED_SUFFIX
from publish.index.pages import layout
from publish.signing.statement import Signer, bundle_name

_NEW_NAME = {
    ArtifactKind.WHEEL: "give the rebuilt wheel a build tag (`--embed --build-tag 1`)",
    ArtifactKind.SDIST: "leave the sdist out",
    ArtifactKind.ARCHIVE: "rename the file",
}


class Additions:
    """Collects the steps for the files of one run, and every conflict among them.

    `documents_of` takes a file, its amendments, and the date for its documents if that is not now.
    `also_hosted` says that the run uploads its files to another index too.
    """

    def __init__(
        self,
        files: Files,
        cache: Cache,
        claims: Claims,
        documents_of: Callable[[Checked, Sequence[Amendment], datetime | None], Documents],
        amender: Amender,
        *,
        also_hosted: bool,
        signer: Signer | None = None,
    ) -> None:
        self._signatures = Signatures(files, signer)
        self._files, self._cache, self._documents_of = files, cache, documents_of
        self._claims, self._also_hosted = claims, also_hosted
        self._amender = amender
        self._sources: dict[str, Step] = {}
        self._documents: list[Step] = []
        self._artifacts: list[Step] = []
        self._conflicts: list[str] = []
        self.records: list[Record] = []
        self.notes: list[str] = []
        self.differences: list[Difference] = []
        self.amends = False
        """Whether there is an amendment. Only a job that is alone can know its number."""

    def add(self, stored: StoredRelease, files: Sequence[Checked]) -> StoredRelease:
        """Plan `files`, and return the release as it will then be."""
        taken = (*stored.pruned, *stored.published)
        known = {identity(r.artifact.filename, r.artifact.kind): r for r in taken}
        check_names(
            (file.artifact.filename for file in files if _identity(file) not in known),
            (record.artifact.filename for record in taken),
        )
        added: list[Record] = []
        current: dict[str, Record] = {}
        for file in files:
            record = known.get(_identity(file))
            if record is None:
                record = known[_identity(file)] = self._add(stored, file)
                added.append(record)
            elif record.artifact.sha256 != file.artifact.sha256:
                where = "in this run" if record in added else "published"
                where += ", and since pruned," if record in stored.pruned else ""
                self._conflict(file, record.artifact.filename, record.artifact.sha256, where)
            elif record not in added:
                if (name := record.artifact.filename) not in current:
                    current[name] = self._review(stored, file, record)
                if record in stored.pruned:
                    self._revive(stored, record)
                    added.append(record)
                record = current[name]
            self.records.append(record)
        if added and stored.yanked is not None:
            self.notes.append(
                f"{stored.name} {stored.version} is yanked, and so are its new files."
            )
        pruned = tuple(record for record in stored.pruned if record not in added)
        published = (current.get(r.artifact.filename, r) for r in (*stored.published, *added))
        stored = replace(stored, published=tuple(published), pruned=pruned)
        return replace(stored, filenames=self._with_bundles(stored))

    def steps(self) -> list[Step]:
        """Return the steps, sources before wheels, or raise all the conflicts at once."""
        if self._conflicts:
            raise ConflictError("\n".join(dict.fromkeys(self._conflicts)))
        return [*self._sources.values(), *self._documents, *self._artifacts]

    def _with_bundles(self, stored: StoredRelease) -> frozenset[str]:
        """Return the names in the release's folder, with the bundles as the plan leaves them."""
        names = {stored.path(name): name for name in map(bundle_name, stored.published)}
        planned = {
            names[step.path]: step.verb is Verb.SKIP or step.content is not None
            for step in self._documents
            if step.path in names
        }
        return frozenset(n for n in {*stored.filenames, *planned} if planned.get(n, True))

    def _add(self, stored: StoredRelease, file: Checked) -> Record:
        filename, sha256 = file.artifact.filename, file.artifact.sha256
        unfinished = next((r for r in stored.unfinished if r.artifact.filename == filename), None)
        if unfinished and unfinished.artifact.sha256 == sha256:
            if unfinished.amendments:
                return self._review(stored, file, unfinished)
            can_sign = self._signature(stored, file, unfinished) is not None
            if can_sign and not self._amender.differences(unfinished, file):
                self._adopt(stored, file, unfinished)
                return unfinished
        if unfinished and unfinished.amendments:
            self._conflict(file, filename, unfinished.artifact.sha256, "published")
        if unfinished:
            # It goes first, so that no record ever names documents with other bytes.
            self._documents.append(Step(Verb.UPDATE, "document", stored.path(unfinished.filename)))
        for stray in stored.filenames:
            if stray != filename and stray.casefold() == filename.casefold():
                self._conflicts.append(
                    f"{self._files.name(stored.path(stray))} has no record, and differs from "
                    f"{filename} only in letter case. Move it out of the index."
                )
        make = partial(self._documents_of, file, ())
        documents = self._claims.documents(file, stored.name, stored.version, make)
        for name, content in documents.files.items():
            step = self._files.put("document", stored.path(name), content)
            was_removed = unfinished and name == unfinished.filename
            self._documents.append(replace(step, tag=None) if was_removed else step)
        return self._place_new(stored, file, documents)

    def _review(self, stored: StoredRelease, file: Checked, record: Record) -> Record:
        """Plan a file that is already published, and return the record that it will then have."""
        signature = self._signature(stored, file, record)
        is_signed = signature is not None and (
            bool(signature) or bundle_name(record) in stored.filenames
        )
        try:
            review = self._amender.review(record, file, is_signed=is_signed)
        except ConflictError as error:
            self._conflicts.append(str(error))
            return record
        self.notes += review.notes
        self.differences += review.differences
        if not review.amendments:
            self._adopt(stored, file, record)
            return record
        if record.base_url:
            raise InputError(
                f"{record.artifact.filename} is hosted at {record.base_url}. Amend it there, with "
                "--github-repo."
            )
        self.amends = True
        documents = self._documents_of(file, review.amendments, None)
        if record.metadata not in (None, documents.record.metadata):
            self._conflicts.append(
                f"{record.artifact.filename} cannot be amended: its record gives other metadata "
                "than the wheel holds. Run `publish-wheels verify`."
            )
        # No record names what a killed run has left under these names, so that can be replaced.
        for name, content in documents.files.items():
            path, is_record = stored.path(name), name == documents.record.filename
            create = Step(Verb.ADD, "document", path, content)
            self._documents.append(
                create if is_record else self._files.put("document", path, content)
            )
        return self._place_new(stored, file, documents)

    def _place_new(self, stored: StoredRelease, file: Checked, documents: Documents) -> Record:
        """Plan what follows a record that this run has made: its bundle, and then the file."""
        record = documents.record
        self._documents += self._signatures.of_new(stored, record, documents.files[record.filename])
        self._place(stored, file, record)
        return record

    def _adopt(self, stored: StoredRelease, file: Checked, record: Record) -> None:
        """Keep the documents that are published, and put back whatever of them is lost."""
        if record.artifact.filename != file.artifact.filename:
            self.notes.append(
                f"{file.artifact.filename} is already published as {record.artifact.filename}."
            )
        if record.base_url:
            self._artifacts.append(
                Step(Verb.SKIP, file.artifact.kind, stored.path(record.filename))
            )
            return
        for document in record.documents():
            path = stored.path(document.filename)
            if self._files.store.sha256(path) == document.sha256:
                self._documents.append(Step(Verb.SKIP, "document", path))
                continue
            is_pruned = record in stored.pruned
            created = record.created if is_pruned else None
            remade = self._documents_of(file, record.amendments, created)
            content = remade.files.get(document.filename, b"")
            if sha256_of(content) != document.sha256 and is_pruned:
                self._conflicts.append(
                    f"{record.artifact.filename} was pruned with its documents, and they cannot be "
                    "made again with the same bytes. To publish it, "
                    f"{_NEW_NAME[file.artifact.kind]}."
                )
            elif sha256_of(content) != document.sha256:
                self._conflicts.append(
                    f"{self._files.name(path)} is missing or changed, and cannot be made again "
                    f"with the same bytes. Restore it from a backup, or delete {record.filename} "
                    "to have new documents made."
                )
            self._documents.append(self._files.put("document", path, content))
        self._documents.append(Step(Verb.SKIP, "document", stored.path(record.filename)))
        if (signature := self._signature(stored, file, record)) is None:
            self.notes.append(
                f"{record.artifact.filename} has no signature that fits its record, and a run "
                f"signs only a record that it would make itself. {HOW_TO_SIGN}"
            )
        self._documents += signature or ()
        self._place(stored, file, record)

    def _signature(self, stored: StoredRelease, file: Checked, record: Record) -> list[Step] | None:
        def remake() -> bytes:
            return self._documents_of(file, record.amendments, record.created).files[
                record.filename
            ]

        return self._signatures.of_adopted(stored, record, remake)

    def _revive(self, stored: StoredRelease, record: Record) -> None:
        """The marker goes only once the file is back."""
        filename = record.artifact.filename
        self._artifacts.append(Step(Verb.UPDATE, "marker", stored.path(filename + PRUNED_SUFFIX)))
        self.notes.append(f"{filename} was pruned, and is restored with the same bytes.")

    def _companions(self, record: Record) -> dict[str, bytes]:
        """Return further immutable files, by name: written after the record, before its file."""
        return {record.artifact.filename + HOSTED_SUFFIX: HOSTED} if self._also_hosted else {}

    def _place(self, stored: StoredRelease, file: Checked, record: Record) -> None:
        sources: list[SourceFile | PublishedSource] = [*file.assessment.source_files()]
        for source in (*sources, *record.sources):
            self._add_source(source, record)
        for name, content in self._companions(record).items():
            self._documents.append(self._files.put("document", stored.path(name), content))
        artifact, path = file.artifact, stored.path(record.artifact.filename)
        held = self._files.store.sha256(path)
        if held is None:
            self._artifacts.append(
                Step(Verb.ADD, artifact.kind, path, Copy(file.path, artifact.sha256))
            )
        elif held == artifact.sha256:
            self._artifacts.append(Step(Verb.SKIP, artifact.kind, path))
        elif record in stored.published:
            self._conflicts.append(
                f"{self._files.name(path)} has changed since it was published. "
                "Move it out of the index, and run again to restore it."
            )
        else:
            self._conflict(file, artifact.filename, held, "published")

    def _add_source(self, source: SourceFile | PublishedSource, record: Record) -> None:
        path = layout.source_path(source)
        if path in self._sources:
            return
        held = self._files.store.sha256(path)
        if held == source.sha256:
            self._sources[path] = Step(Verb.SKIP, "source", path)
        elif cached := self._cache.blob(source.sha256):
            verb, tag = (Verb.UPDATE, self._files.store.tag(path)) if held else (Verb.ADD, None)
            self._sources[path] = Step(verb, "source", path, Copy(cached, source.sha256), tag)
            if held:
                self.notes.append(f"{path} did not have the hash in its path, and is restored.")
        elif isinstance(source, SourceFile):
            self._cache.require(source.sha256)
        else:
            self._conflicts.append(
                f"{self._files.name(path)} is missing or changed, and {record.filename} names "
                "it. It is not in the cache either: restore it from a backup."
            )

    def _conflict(self, file: Checked, other: str, sha256: str, where: str) -> None:
        artifact = file.artifact
        spelling = "" if other == artifact.filename else f" as {other}"
        self._conflicts.append(
            f"{artifact.filename} is already {where}{spelling} with other bytes (SHA-256 {sha256}, "
            f"not {artifact.sha256}). Published bytes never change: {_NEW_NAME[artifact.kind]}, "
            "or release a new version."
        )


def _identity(file: Checked) -> str:
    return identity(file.artifact.filename, file.artifact.kind)
