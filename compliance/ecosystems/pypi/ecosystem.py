"""How Python projects are named."""

from packaging.utils import canonicalize_name

from compliance.base.values import replace
from compliance.ecosystems.base import LanguageEcosystem
from compliance.model.assessment import Package
from compliance.model.kinds import PackageKind


class PypiEcosystem(LanguageEcosystem):
    """The rules of Python projects. A package URL has the name as PEP 503 spells it."""

    def __init__(self) -> None:
        super().__init__(PackageKind.PYPI)

    def purl(self, package: Package) -> str:
        """Return the package URL."""
        return super().purl(replace(package, name=canonicalize_name(package.name)))
