"""The driver's errors as messages that name the cause and the next step."""

import re
import ssl
from collections.abc import Iterator

from neo4j import exceptions

from kbc.errors import KbcError
from kbc.graph.server import PrivateServer

DRIVER_ERRORS = (exceptions.Neo4jError, exceptions.DriverError)
UNREACHABLE = (exceptions.ServiceUnavailable, exceptions.SessionExpired)

# What Neo4j says when its database has failed, and will answer nothing until it is restarted.
_FAILED = re.compile(
    "Could not append transaction|Could not apply the transaction|No space left on device|"
    "encountered a critical error|database is not currently available"
)


def explained(error: Exception, address: str, database: str | None, private: PrivateServer | None) -> KbcError:
    """A private server whose database has failed is also killed, before it can damage its log."""
    code = getattr(error, "code", None) or ""
    message = (error.message if isinstance(error, exceptions.Neo4jError) else None) or str(error)
    if private and not code.startswith("Neo.ClientError") and _FAILED.search(message):
        private.kill()
        private.disk.require(private.disk.needed_to_write())
        return KbcError(f"The private Neo4j failed, and was stopped: {message}\nTo restart it, run the command again.")
    if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
        advice = (
            f"To reset its password, delete {private.state_file} and run the command again."
            if private
            else "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        )
        return KbcError(f"Neo4j at {address} refused the login. {advice}")
    if code.endswith("DatabaseNotFound"):
        return KbcError(
            f"Neo4j at {address} has no database {database!r}. "
            "Correct or unset NEO4J_DATABASE, or the `database` argument."
        )
    if code.endswith("Statement.AccessMode"):
        return only_reads()
    if index := re.search(r"too large to index.*?name='(.*?)'.*?schema=(.*?), indexProvider", message):
        return KbcError(
            f"A value is too long for the index {index[1]} on {index[2]}, which holds about 8 kB a value. Drop that "
            "index or shorten the value, and run the command again; it carries on from what was written."
        )
    if isinstance(error, exceptions.DriverError) and (failure := _connection_failure(error, address)):
        return failure
    return KbcError(f"Neo4j at {address} answered: {message}")


def only_reads() -> KbcError:
    return KbcError("`kbc query` only reads. To change the graph or the server, run the statement in Neo4j Browser.")


def http_given(uri: str) -> KbcError:
    return KbcError(
        f"{uri} is Neo4j's HTTP address, which is for Browser. Set NEO4J_URI to its Bolt port, as in bolt://HOST:7687."
    )


def _connection_failure(error: Exception, address: str) -> KbcError | None:
    causes = list(_causes(error))
    text = " ".join(map(str, causes))
    if "looks like HTTP" in text:
        return http_given(address)
    if agent := re.search(r"not supported for the Bolt Protocol.*?Agent '(.*?)'", text):
        return KbcError(
            f"The server at {address} is {agent[1].replace('/', ' ')}, which is too old for kbc. "
            "Upgrade it to 5.26 or later, or unset NEO4J_URI to use kbc's own server."
        )
    if untrusted := next((cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)), None):
        return KbcError(
            f"The TLS certificate of {address} is not trusted: {untrusted.verify_message}. Set SSL_CERT_FILE to the "
            "certificate of its issuer or, to encrypt without checking it, write +ssc for +s in NEO4J_URI."
        )
    if "Failed to establish encrypted connection" in text:
        return KbcError(
            f"The TLS handshake with {address} failed. If that server does not use TLS, "
            "begin NEO4J_URI with bolt:// or neo4j://."
        )
    if isinstance(error, UNREACHABLE):
        needs_tls = "handshake" in text and "+s" not in address
        return KbcError(
            f"Cannot reach Neo4j at {address}. "
            + "It closed the connection at once, as a server that requires TLS (neo4j+s://) does. " * needs_tls
            + "Check that it is running and that NEO4J_URI is right "
            "(without NEO4J_URI, kbc starts its own server), then run the command again."
        )
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    if error is not None:
        yield error
        for nested in (error.__cause__, *getattr(error, "exceptions", ())):
            yield from _causes(nested)
