"""How Go modules are named."""

from compliance.ecosystems.base import LanguageEcosystem
from compliance.model.assessment import Package
from compliance.model.kinds import PackageKind


class GoEcosystem(LanguageEcosystem):
    """The rules of Go modules. A module's name is its path."""

    separator = "/"

    def __init__(self) -> None:
        super().__init__(PackageKind.GOLANG)

    def upstream_version(self, package: Package) -> str:
        """Return the version without Go's `v` and `+incompatible`."""
        return package.version.removeprefix("v").removesuffix("+incompatible")
