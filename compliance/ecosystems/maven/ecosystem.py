"""How Maven artifacts are named."""

from compliance.ecosystems.base import LanguageEcosystem
from compliance.model.kinds import PackageKind


class MavenEcosystem(LanguageEcosystem):
    """The rules of Maven artifacts. An artifact is named `GROUP:ARTIFACT`."""

    separator = ":"

    def __init__(self) -> None:
        super().__init__(PackageKind.MAVEN)
