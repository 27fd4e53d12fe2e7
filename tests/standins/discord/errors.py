"""Discord's REST errors."""


class ApiError(Exception):
    """A refusal, with Discord's HTTP status and JSON error code."""

    def __init__(self, status, code, message, **extra):
        super().__init__(message)
        self.status = status
        self.body = {"code": code, "message": message, **extra}


def require(condition, problem):
    """Refuse the request as an invalid form unless `condition` holds."""
    if not condition:
        raise ApiError(400, 50035, f"Invalid Form Body: {problem}")


def found(thing, code, kind):
    """Return `thing`, or refuse with a 404 if it is None."""
    if thing is None:
        raise ApiError(404, code, f"Unknown {kind}")
    return thing


def missing_access():
    return ApiError(403, 50001, "Missing Access")


def missing_permissions():
    return ApiError(403, 50013, "Missing Permissions")
