from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q


class Account(AbstractUser):
    """The owner, or one guest. `email` proves nothing here; `is_owner` is the only mark of ownership."""

    is_owner = models.BooleanField(default=False, editable=False)
    # What identifies a guest: "email:ana@example.com", "slack:T1:U2". Empty for the owner.
    handle = models.CharField(max_length=320, unique=True, editable=False)
    label = models.CharField(max_length=400, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["is_owner"], condition=Q(is_owner=True), name="one_owner"),
            models.CheckConstraint(
                condition=Q(is_owner=True) | Q(is_staff=False, is_superuser=False),
                name="only_the_owner_is_staff",
            ),
        ]

    def __str__(self) -> str:
        return self.label or self.username


class Token(models.Model):
    """A bearer token. Only its hash is kept."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    trusted = models.BooleanField(default=False)
    read_only = models.BooleanField(default=False)
    can_approve = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=Q(can_approve=False) | Q(trusted=True, read_only=False),
                name="approvers_are_trusted",
            )
        ]

    def __str__(self) -> str:
        return self.name


class SignInLink(models.Model):
    """The owner's one-time link, or an invitation to a guest."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="links")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Link for {self.account}"
