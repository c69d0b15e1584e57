"""What docs/sandbox-files.md says that a command sees. It works on a Case, and never looks at a filesystem."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, replace

from case import Case, Option, within


class Refused(Exception):
    """cleat must refuse these options."""


class Unmodelled(Exception):
    """The options need a mount point that is missing or of the wrong type, or a destination is a loop."""


@dataclass(frozen=True)
class Share:
    option: Option
    source: str
    destination: str
    links: tuple[str, ...]  # those that led to the source

    @property
    def writable(self) -> bool:
        return self.option.kind == "rw"


@dataclass(frozen=True)
class Guard:
    """A path of the host that --deny or --ro names."""

    option: Option
    path: str
    parts: frozenset[str]  # the real paths of all that it guards
    texts: frozenset[str]  # of the files whose hard links it guards


def follow(case: Case, path: str, to_host: Callable[[str], str | None]) -> tuple[str, tuple[str, ...]]:
    """Where a path leads, and the host's paths of the links on the way. to_host says what shows where."""
    at, rest = "/", path.split("/")
    links: list[str] = []
    while rest:
        folder, at = at, posixpath.normpath(posixpath.join(at, rest.pop(0)))
        host = to_host(at)
        if host and case.real(host) in case.links:
            links.append(host)
            if len(links) > 40:
                raise Unmodelled
            target = case.links[case.real(host)]
            at, rest = "/" if target.startswith("/") else folder, target.split("/") + rest
    return at, tuple(links)


def holder(shares: list[Share], path: str) -> Share | None:
    """Rule 1: the longer DEST wins."""
    holders = [share for share in shares if within(path, share.destination)]
    return max(holders, key=lambda share: len(share.destination)) if holders else None


def shown_at(shares: list[Share], path: str) -> str | None:
    share = holder(shares, path)
    return share.source + path[len(share.destination) :] if share else None


def check_conflict(one: Option, other: Option) -> None:
    """Rule 4."""
    if one.is_flag and other.is_flag:
        raise Refused("two flags conflict")


class Model:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.shares: list[Share] = []
        self.guards: list[Guard] = []
        self.hidden_shares: set[Share] = set()
        self.hidden_places: set[str] = set()  # paths of the sandbox that show nothing of the host
        self.denied_links: set[str] = set()
        self.add_shares()
        for share in self.shares:
            if not share.writable:
                self.add_read_only(share)
        for option in case.options:
            if option.kind == "deny":
                self.add_denied(option)

    def on_host(self, path: str) -> tuple[str | None, tuple[str, ...]]:
        """The path that this one leads to, if it exists."""
        steps: list[str] = []

        def note(step: str) -> str:
            steps.append(step)
            return step

        target, links = follow(self.case, path, note)
        if not within(target, self.case.folders[0]) and self.exists(target):
            raise Unmodelled
        return target if all(map(self.exists, steps)) else None, links

    def exists(self, path: str) -> bool:
        real = self.case.real(path)
        return real in (*self.case.files, *self.case.links) or self.is_folder(path)

    def is_folder(self, path: str) -> bool:
        return path == "/" or any(within(folder, self.case.real(path)) for folder in self.case.folders)

    def is_replaceable(self, links: tuple[str, ...]) -> bool:
        """Whether one of the links lies in a --rw folder, by any of its names."""
        writable = {self.case.real(p) for share in self.shares if share.writable for p in self.case.walk(share.source)}
        return any(self.case.real(link) in writable for link in links)

    def is_shown(self, host: str, shares: list[Share]) -> bool:
        places = {s: s.destination + host[len(s.source) :] for s in shares if within(host, s.source)}
        return any(holder(self.shares, place) == share for share, place in places.items())

    def place(self, shares: list[Share], share: Share) -> None:
        rival = next((other for other in shares if other.destination == share.destination), None)
        if rival:
            shares.remove(rival)
            first, last = sorted((rival, share), key=lambda s: (s.option.is_flag, self.position(s.option)))
            share = last
            if first.writable != last.writable:
                check_conflict(first.option, last.option)
                share = last if last.option.is_flag or first.writable else first
            elif first.option.skips_absent != last.option.skips_absent and first.option.is_flag == last.option.is_flag:
                raise Unmodelled
        shares.append(share)

    def position(self, option: Option) -> int:
        return next(index for index, other in enumerate(self.case.options) if other is option)

    def add_shares(self) -> None:
        for option in self.case.options:
            if option.kind == "deny":
                continue
            source, links = self.on_host(option.path)
            if source:
                self.place(self.shares, Share(option, source, option.destination or option.path, links))
            elif not option.skips_absent:
                raise Refused("a source is absent")
        for share in self.shares:
            self.check_source(share)
        for _ in range(8):
            self.follow_destinations()

    def check_source(self, share: Share) -> None:
        if not self.is_replaceable(share.links):
            return
        in_writable = self.is_shown(share.source, [other for other in self.shares if other.writable])
        named = any(other.source == share.source and not self.is_replaceable(other.links) for other in self.shares)
        if share.writable or not (in_writable or named):
            raise Refused("a source goes through a replaceable link")

    def follow_destinations(self) -> None:
        placed: list[Share] = []
        for share in sorted(self.shares, key=lambda share: len(share.destination)):
            destination, links = follow(self.case, share.destination, lambda path: shown_at(placed, path))
            if self.is_replaceable(links):
                raise Refused("a destination goes through a replaceable link")
            below = shown_at([other for other in placed if other.destination != destination], destination)
            if below and (not self.exists(below) or self.is_folder(below) != self.is_folder(share.source)):
                raise Unmodelled
            if not destination.startswith(("/s", self.case.folders[0])):
                raise Unmodelled
            self.place(placed, replace(share, destination=destination))
        self.shares = placed

    def shares_within(self, path: str) -> list[Share]:
        parts = set(map(self.case.real, self.case.walk(path)))
        return [share for share in self.shares if self.case.real(share.source) in parts]

    def add_guard(self, option: Option, path: str, winners: list[Share], searched: bool) -> None:
        everything = self.case.walk(path)
        taken = [p for p in everything if any(self.case.real(p) == self.case.real(s.source) for s in winners)]
        parts = {self.case.real(p) for p in everything if not any(within(p, folder) for folder in taken)}
        texts = {self.case.files[p] for p in parts if p in self.case.files and searched}
        linked = {text for text in texts if list(self.case.files.values()).count(text) > 1}
        self.guards.append(Guard(option, path, frozenset(parts), frozenset(linked)))

    def add_read_only(self, share: Share) -> None:
        inside = any(other.writable and within(share.source, other.source) for other in self.shares)
        winners = [other for other in self.shares_within(share.source) if other.writable]
        self.add_guard(share.option, share.source, winners, inside or not self.is_folder(share.source))

    def add_denied(self, option: Option) -> None:
        place, links = follow(self.case, option.path, lambda path: shown_at(self.shares, path))
        inside = shown_at(self.shares, place)
        if not inside or not self.exists(inside):
            inside = None
        readings = [(inside, links), self.on_host(option.path)]
        behind = shown_at(self.shares, option.path)
        if behind:
            readings.append(self.on_host(behind))
        targets = {target for target, _ in readings if target}
        links = tuple(link for _, passed in readings for link in passed)
        if not targets:
            if option.skips_absent:
                return
            raise Refused("a denied path is absent")
        shows = any(self.is_shown(t, self.shares) or any(within(s.source, t) for s in self.shares) for t in targets)
        if shows and self.is_replaceable(links):
            raise Refused("a denied path goes through a replaceable link")
        self.denied_links.update(links)
        if not inside:
            self.hidden_places.add(place)
        for target in targets:
            self.deny(option, target)

    def deny(self, option: Option, path: str) -> None:
        winners = []
        for share in self.shares_within(path):
            if self.case.real(share.source) == self.case.real(path):
                check_conflict(option, share.option)
                self.hidden_shares.add(share)
            elif self.is_replaceable(share.links):
                raise Refused("a replaceable link leads into a denied folder")
            else:
                winners.append(share)
        self.add_guard(option, path, winners, True)

    def is_guarded(self, kind: str, share: Share, host: str) -> bool:
        """Rules 2 and 3, and the other names for a file."""
        way = {self.case.real(path) for path in self.case.walk(share.source)[1:] if within(host, path)}
        text = self.case.files.get(self.case.real(host))
        return any(
            self.case.real(guard.path) in way or text in guard.texts or way & guard.parts
            for guard in self.guards
            if guard.option.kind == kind
        )

    def is_hidden(self, path: str) -> bool:
        share, host = holder(self.shares, path), shown_at(self.shares, path)
        return not share or not host or share in self.hidden_shares or self.is_guarded("deny", share, host)

    def look(self, path: str) -> dict[str, str]:
        """What probe.py should say of a path of the sandbox, and of all that is below it."""
        share, host = holder(self.shares, path), shown_at(self.shares, path)
        assert share and host
        real, hidden = self.case.real(host), self.is_hidden(path)
        if real in self.case.links:
            return {path: f"link {self.case.links[real]}"}
        access = "rw" if share.writable and not hidden and not self.is_guarded("ro", share, host) else "ro"
        if real in self.case.files:
            return {path: f"file {access} {'' if hidden else self.case.files[real]}"}
        seen = {path: f"folder {access}"}
        for name in [] if hidden else self.case.names(host):
            seen |= self.look(f"{path}/{name}")
        return seen

    def expect(self) -> dict[str, str]:
        """The same for all the shares that show, with the folders that lead to them through hidden ones."""
        seen: dict[str, str] = {}
        for share in sorted(self.shares, key=lambda share: len(share.destination)):
            above = [other for other in self.shares if other != share and within(share.destination, other.destination)]
            if share not in self.hidden_shares:
                seen |= self.look(share.destination)
                path = posixpath.dirname(share.destination)
                while path not in seen and holder(self.shares, path):
                    seen[path] = "folder ro"
                    path = posixpath.dirname(path)
            elif not above and not any(within(share.destination, place) for place in self.hidden_places):
                seen |= self.look(share.destination)
        return seen
