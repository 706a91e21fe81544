"""Signing in to one repository: as an App, with a token, or for a dry run as nobody."""

from collections.abc import Sequence
from dataclasses import dataclass

from github import Auth

from compliance.base.errors import InputError, TransientError
from compliance.base.values import replace
from compliance.net.http import Http
from publish.github.address import Address, find_address
from publish.github.app import InstallationToken
from publish.github.client import ApiClient
from publish.github.credentials import AppKey, find_credentials
from publish.github.environment import GitHubEnvironment, Token
from publish.github.errors import RefusedError
from publish.github.repository import CONTENTS, Repository, Unread
from publish.settings import GitHubSettings


@dataclass(frozen=True)
class _Details:
    full_name: str
    default_branch: str
    html_url: str | None = None
    private: bool = False
    archived: bool = False
    permissions: dict[str, bool] | None = None


class Login:
    """Signs in to the repository that the settings name."""

    def __init__(
        self, settings: GitHubSettings, environment: GitHubEnvironment, http: Http
    ) -> None:
        self._settings = settings
        self._environment = environment
        self._http = http
        self._key: AppKey | None = None
        """Kept, since checking an RSA key is slow."""

    def open(self, needs: Sequence[str], *, dry_run: bool) -> Repository | Unread:
        """Return the repository, or for a dry run that cannot read it, the reason.

        `needs` are the permissions for an App's token. A dry run asks only to read.
        """
        settings, environment, http = self._settings, self._environment, self._http
        address = find_address(settings.github_repo, environment.api_url)
        if dry_run and http.offline:
            return Unread(address, "--offline is set")
        http.require_online(address.api_url)
        if repository := self._sign_in(address, needs, dry_run=dry_run):
            return repository
        try:
            return self._as_nobody(address)
        except (InputError, TransientError) as error:
            return Unread(address, f"there are no credentials, and: {str(error).rstrip('.')}")

    def open_to_read(self) -> Repository:
        """Return the repository, with credentials if there are any. Raise if it cannot be read."""
        address = find_address(self._settings.github_repo, self._environment.api_url)
        self._http.require_online(address.api_url)
        return self._sign_in(address, [CONTENTS], dry_run=True) or self._as_nobody(address)

    def _sign_in(
        self, address: Address, needs: Sequence[str], *, dry_run: bool
    ) -> Repository | None:
        """None if a dry run has no credentials."""
        settings, environment, http = self._settings, self._environment, self._http
        credentials = self._key or find_credentials(settings, environment, dry_run=dry_run)
        if isinstance(credentials, AppKey):
            self._key = credentials
            permissions = dict.fromkeys(needs, "read" if dry_run else "write")
            auth = InstallationToken(credentials, address, permissions, http)
            api = ApiClient(address.api_url, http, auth, auth.recover)
            return _look_up(address, api, auth.login)
        if isinstance(credentials, Token):
            return _with_token(address, credentials, http)
        return None

    def _as_nobody(self, address: Address) -> Repository:
        return _look_up(address, ApiClient(address.api_url, self._http, None), None)


def _look_up(
    address: Address, api: ApiClient, bot: str | None, token_variable: str | None = None
) -> Repository:
    details = api.find(f"/repos/{address.full_name}", _Details)
    if details is None:
        raise InputError(
            f"{address.full_name} does not exist, or is private and hidden from this run. "
            "Check --github-repo, and the token's access to that repository."
        )
    if details.archived:
        raise InputError(f"{details.full_name} is archived, and so read-only. Unarchive it.")
    # A repository that was renamed answers under its new name, and links must use that one.
    web_url = details.html_url or address.web_url
    present = replace(address, full_name=details.full_name, web_url=web_url)
    # For an App's token, all of these are false whatever it may do.
    role = details.permissions or {}
    reads_only = bool(role.get("pull")) and not role.get("push")
    return Repository(
        present, api, details.default_branch, details.private, bot, token_variable, reads_only
    )


def _with_token(address: Address, token: Token, http: Http) -> Repository:
    api = ApiClient(address.api_url, http, Auth.Token(token.value))
    bot = "github-actions[bot]" if token.value.startswith("ghs_") else None
    try:
        return _look_up(address, api, bot, token.variable)
    except RefusedError as refusal:
        if refusal.status != 401:
            raise
        raise InputError(
            f"GitHub does not accept {token.variable}: {refusal.reason}. It is wrong, has expired, "
            f"or is not for {address.api_url}."
        ) from refusal
