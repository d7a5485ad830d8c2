from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from contextsite.errors import Forbidden


class Role(StrEnum):
    OWNER = "owner"
    GUEST = "guest"
    VISITOR = "visitor"
    SCHEDULE = "schedule"


@dataclass(frozen=True)
class Caller:
    role: Role
    door: str
    account_id: int | None = None
    # How the owner sees a guest: an address or id that was proved, never a name that was typed.
    label: str = ""
    # False when we cannot see what the caller has read, as with an AI client's token.
    trusted: bool = True
    read_only: bool = False
    can_approve: bool = False
    token_id: int | None = None
    token_name: str = ""
    address: str = ""

    @property
    def is_owner(self) -> bool:
        return self.role is Role.OWNER

    @property
    def is_guest(self) -> bool:
        return self.role is Role.GUEST

    @property
    def acts_for_owner(self) -> bool:
        return self.role in (Role.OWNER, Role.SCHEDULE)

    @property
    def rate_key(self) -> str:
        return f"account:{self.account_id}" if self.account_id else f"address:{self.address}"

    def require_reader(self) -> None:
        """May read the owner's data."""
        if not self.acts_for_owner:
            raise Forbidden("Only the owner can do that.")

    def require_writer(self) -> None:
        """May change the owner's data, as far as the gate allows."""
        self.require_reader()
        if self.read_only:
            raise Forbidden("This access is read-only.")

    def require_owner(self) -> None:
        """Is the owner in person: not a schedule, and not a client whose model may have read anything."""
        self.require_writer()
        if not (self.is_owner and self.trusted):
            raise Forbidden("Only the owner can do that, from the dashboard or with a trusted token.")

    def require_account(self) -> int:
        if self.account_id is None:
            raise Forbidden("Sign in first.")
        return self.account_id

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Caller":
        return cls(**{**data, "role": Role(data["role"])})
