"""The inputs and the result of an owner's builder."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from prunelint.files import Snapshot, Tree
from prunelint.flux.builds.render import Options
from prunelint.flux.postbuild.expand import Variables
from prunelint.flux.sources.resolve import UnbuiltSource
from prunelint.kustomize.failures import REFUSED_SINCE_FLUX, Failure
from prunelint.model import versions
from prunelint.model.installation import Installation
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import OwnerSpec
from prunelint.model.objects import Declared, Key
from prunelint.model.root import Root

_STRICTEST = {
    no_remote_bases: Options(
        strict_substitution=True,
        strict_operators=True,
        empty_directory_fails=True,
        empty_file_fails=True,
        empty_build_fails=True,
        no_remote_bases=no_remote_bases,
    )
    for no_remote_bases in (False, True)
}


class BuildSettings(NamedTuple):
    """The settings that a build takes from the Flux installation."""

    options: Options
    default_namespace: str
    flux: versions.VersionRange

    @classmethod
    def of(cls, installation: Installation) -> BuildSettings:
        flux, strict = installation.flux, installation.strict_substitution
        return cls(
            Options(
                strict_substitution=(
                    flux.has(versions.STRICT_SUBSTITUTION_BY_DEFAULT) if strict is None else strict
                ),
                empty_directory_fails=any(map(flux.has, versions.EMPTY_DIRECTORY_FAILS)),
                empty_file_fails=any(map(flux.has, versions.EMPTY_FILE_FAILS)),
                empty_build_fails=flux.has(versions.EMPTY_BUILD_FAILS),
                skips_without_api_version=flux.has(versions.SKIPS_DOCUMENTS_WITHOUT_API_VERSION),
                no_remote_bases=installation.no_remote_bases,
                strict_operators=flux.has(versions.STRICT_SUBSTITUTION_BY_DEFAULT),
                tolerated=frozenset(
                    code for code, since in REFUSED_SINCE_FLUX.items() if flux.since < since
                ),
            ),
            "" if flux.may_have(versions.INVENTORY) else "default",
            flux,
        )

    @property
    def strictest(self) -> BuildSettings:
        """These settings with every version-dependent build check turned on."""
        return BuildSettings(_STRICTEST[self.options.no_remote_bases], *self[1:])

    def stricter(self) -> Iterator[BuildSettings]:
        """Settings that refuse all that these do, and that most versions of Flux share."""
        yield (strictest := self.strictest)
        if not self.options.strict_substitution:
            # Unset variables are common: Flux's own CRDs have a `${var}`.
            yield strictest._replace(options=strictest.options._replace(strict_substitution=False))


class OwnerBuild(NamedTuple):
    """The result of building an owner: an inventory, a failure, or both."""

    inventory: Inventory | None
    """None if the build fails. With a failure too, it is built but cannot be applied."""
    failure: Failure | None = None
    pins: frozenset[str] = frozenset([""])
    """The revisions that its files are from, as in `Owner.pins`."""


class BuildInputs(NamedTuple):
    """All that a builder may use besides the owner's spec."""

    snapshot: Snapshot
    root: Root
    settings: BuildSettings
    artifact: Callable[[Key], Tree | UnbuiltSource]
    """The files of a source."""
    variables: Callable[[OwnerSpec], Variables | None]
    """An owner's post-build variables."""
    suppliers: Callable[[Key, tuple[str, str], str, str], Sequence[Declared] | None]
    """The objects that an owner's inputs come from, by kind, namespace and name."""
