"""How long people wait. These are always measured, and `monitoring` publishes them."""

from prometheus_client import Histogram

_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10)
_SLOW = (0.5, 1, 2, 5, 10, 20, 30, 45, 60, 90, 120, 300)

CAPTURE = Histogram(
    "sayso_capture_seconds", "From hearing a live message to its commit.", buckets=_QUICK, registry=None
)
FAST_REPLY = Histogram(
    "sayso_fast_reply_seconds", "From a question to its fast reply, unsent.", buckets=_QUICK, registry=None
)
WORDED_REPLY = Histogram(
    "sayso_worded_reply_seconds", "From a question to its worded reply, unsent.", buckets=_SLOW, registry=None
)
