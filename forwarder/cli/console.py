"""The `console` command."""

from typing import Annotated

import typer

from forwarder.cli.options import ConfigOption, Format, FormatOption
from forwarder.cli.output import emit, say
from forwarder.cli.stored import opened
from forwarder.config import Address
from forwarder.units import iso, system_clock


def console(
    admin: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="The console's address, if `serve` was given --admin.")
    ] = None,
    token: Annotated[bool, typer.Option("--token", help="Print the admin token itself, for Prometheus.")] = False,
    config: ConfigOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Print a link that signs you in to the console. It works for 15 minutes."""
    from forwarder.admin.credential import LINK_LASTS, Credential, reachable

    try:
        given = Address.parse(admin) if admin else None
    except ValueError as mistake:
        raise typer.BadParameter(str(mistake), param_hint="--admin") from None
    with opened(config, "admin", "admin_url", "admin_token") as (store, source):
        credential = Credential.of(source.config, store)
    address, until = given or source.config.admin, system_clock() + LINK_LASTS
    scheme = "https" if source.names("tls") and not address.is_loopback else "http"
    public_url = None if given else source.config.admin_url
    link = credential.link(public_url or f"{scheme}://{reachable(address)}", until)
    if output is Format.JSON:
        emit([{"token": credential.token} if token else {"url": link, "until": iso(until)}])
    else:
        say(credential.token if token else link)
