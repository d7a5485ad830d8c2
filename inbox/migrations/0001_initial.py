import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("identity", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="Block",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address_digest", models.CharField(max_length=64, null=True, unique=True)),
                ("label", models.CharField(max_length=400)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Update",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("public_id", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("update", "Update"), ("reminder", "Reminder"), ("brief", "Brief")],
                        default="update",
                        max_length=10,
                    ),
                ),
                ("claimed_name", models.CharField(blank=True, max_length=200)),
                ("address_digest", models.CharField(blank=True, max_length=64)),
                ("title", models.CharField(max_length=300)),
                ("body", models.TextField(blank=True)),
                (
                    "work_status",
                    models.CharField(
                        choices=[("done", "Done"), ("in_progress", "In progress"), ("blocked", "Blocked")],
                        default="done",
                        max_length=12,
                    ),
                ),
                ("tags", models.JSONField(default=list)),
                (
                    "ack_status",
                    models.CharField(
                        choices=[("new", "New"), ("briefed", "Briefed"), ("acknowledged", "Acknowledged")],
                        default="new",
                        max_length=12,
                    ),
                ),
                (
                    "note",
                    models.TextField(blank=True, help_text="The owner's word to the sender, with the acknowledgement."),
                ),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("is_open", models.BooleanField(default=True)),
                ("answered_at", models.DateTimeField(null=True)),
                ("snoozed_until", models.DateTimeField(null=True)),
                ("rank", models.PositiveSmallIntegerField()),
                ("reminder_id", models.BigIntegerField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("is_late", models.BooleanField(default=False)),
                ("idempotency_key", models.CharField(max_length=64, null=True, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "sender",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="updates",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "queue item",
                "ordering": ["-is_open", "rank", "-id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_open", True)),
                        fields=["rank", "-id", "snoozed_until", "kind", "ack_status", "is_open"],
                        name="open_items",
                    ),
                    models.Index(
                        condition=models.Q(("snoozed_until__isnull", False)),
                        fields=["snoozed_until"],
                        name="snoozed_items",
                    ),
                    models.Index(
                        condition=models.Q(("reminder_id__isnull", False)),
                        fields=["reminder_id"],
                        name="reminder_items",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("work_status__in", ["done", "in_progress", "blocked"])),
                        name="update_work_status",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("ack_status__in", ["new", "briefed", "acknowledged"])),
                        name="update_ack_status",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("from_owner", models.BooleanField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "update",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="replies", to="inbox.update"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
