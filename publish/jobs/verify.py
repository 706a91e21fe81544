"""Checking that all that was published is still there, whole."""

import re
from pathlib import Path

from compliance.base.errors import InputError
from compliance.base.urls import as_path, is_web_url
from compliance.base.values import replace
from compliance.net.stores import is_bucket_url
from publish.index.pages import layout
from publish.jobs.wiring import Services
from publish.settings import Settings
from publish.verify import Verification
from publish.verify.site import Site

_PART = re.compile(rf"/(?:{layout.RELEASES}(?:/[^/]+){{1,2}}|{layout.SIMPLE}(?:/[^/]+)?)$")


def verify(location: str, settings: Settings) -> Verification:
    """Check an index, a part of one, release assets or a RISE repository against its records."""
    _refuse_keys_inside(location, settings.trust.trust_keys)
    services = Services(settings)
    trust = services.record_checker.trust
    return replace(_verify(location, services), trusted=trust.names if trust else ())


def _refuse_keys_inside(location: str, keys: tuple[Path, ...]) -> None:
    """Whoever can change the files could have changed a key that lies among them."""
    for key in keys:
        is_inside = bool(re.match(r"(?i)(https?|s3):/", key.as_posix()))
        if not is_web_url(location) and not is_bucket_url(location):
            folder = as_path(location).resolve().as_posix().removesuffix(f"/{layout.PAGE}")
            root = Path(_PART.sub("", folder))
            is_part = (root / layout.SIMPLE).is_dir()
            is_inside |= key.resolve().is_relative_to(root if is_part else folder)
        if is_inside:
            raise InputError(
                f"--trust-key {key.name} must be a file outside what is verified: a key from the "
                "same place proves nothing. Get it from the publisher by another way."
            )


def _verify(location: str, services: Services) -> Verification:
    if index := services.rise_finder.find(location):
        from publish.verify.rise import RiseVerifier

        site = Site(index.address.web_url, services.http, services.cache, services.limits)
        return RiseVerifier(index, site, services.record_checker).verify()
    return services.verifier.verify(location)
