"""The column names that a network trained on a table keeps in its `userdata`."""

from nnfaithful.model import Network


def saved_names(net: Network, side: str) -> list[str] | None:
    """The names of the network's "input" or "output" values, if it has one for each."""
    names = net.userdata.get(f"{side}Names") if isinstance(net.userdata, dict) else None
    count = sum(port.size for port in getattr(net, f"{side}s") if port)
    return names if isinstance(names, list) and len(names) == count else None
