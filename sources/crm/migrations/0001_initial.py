import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.CharField(max_length=400, unique=True)),
                ("about", models.TextField(blank=True)),
                ("fields", models.JSONField(blank=True, default=list)),
            ],
            options={
                "ordering": ["name_key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Company",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.CharField(max_length=400, unique=True)),
                ("about", models.TextField(blank=True)),
                ("website", models.CharField(blank=True, max_length=300)),
            ],
            options={
                "verbose_name_plural": "companies",
                "ordering": ["name_key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(blank=True, max_length=300)),
                ("name_key", models.CharField(max_length=400)),
                ("role", models.CharField(blank=True, max_length=300)),
                ("about", models.TextField(blank=True)),
                ("fields", models.JSONField(blank=True, default=dict)),
                ("birth_day", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("birth_month", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("birth_year", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("keep_in_touch_weeks", models.PositiveSmallIntegerField(blank=True, null=True)),
                (
                    "company",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="contacts",
                        to="crm.company",
                    ),
                ),
            ],
            options={
                "ordering": ["name_key", "id"],
                "indexes": [
                    models.Index(fields=["name_key", "id"], name="contacts_by_name"),
                    models.Index(fields=["birth_month", "birth_day"], name="contacts_by_birthday"),
                    models.Index(
                        condition=models.Q(("keep_in_touch_weeks__isnull", False)),
                        fields=["keep_in_touch_weeks"],
                        name="contacts_to_keep_up_with",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("name_key", ""), _negated=True), name="contact_has_name_or_email"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("birth_day", None), ("birth_month", None), ("birth_year", None)),
                            models.Q(
                                ("birth_day__isnull", False),
                                ("birth_day__range", (1, 31)),
                                ("birth_month__isnull", False),
                                ("birth_month__range", (1, 12)),
                            ),
                            _connector="OR",
                        ),
                        name="birthday_has_day_and_month",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ContactEmail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=320)),
                ("address_key", models.CharField(max_length=400, unique=True)),
                (
                    "contact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="emails", to="crm.contact"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ContactPhone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.CharField(max_length=100)),
                ("label", models.CharField(blank=True, max_length=60)),
                (
                    "contact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="phones", to="crm.contact"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=300)),
                ("name_key", models.CharField(max_length=400, unique=True)),
                ("about", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("active", "Active"), ("paused", "Paused"), ("done", "Done")],
                        default="active",
                        max_length=10,
                    ),
                ),
                (
                    "company",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="projects",
                        to="crm.company",
                    ),
                ),
                ("contacts", models.ManyToManyField(blank=True, related_name="projects", to="crm.contact")),
            ],
            options={
                "ordering": ["name_key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("title", models.CharField(max_length=300)),
                ("body", models.TextField(blank=True)),
                ("occurred_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("companies", models.ManyToManyField(blank=True, related_name="notes", to="crm.company")),
                ("contacts", models.ManyToManyField(blank=True, related_name="notes", to="crm.contact")),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="notes",
                        to="crm.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-occurred_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="Meeting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("title", models.CharField(max_length=300)),
                ("starts_at", models.DateTimeField(db_index=True)),
                ("ends_at", models.DateTimeField(blank=True, null=True)),
                ("location", models.CharField(blank=True, max_length=300)),
                ("notes", models.TextField(blank=True)),
                (
                    "company",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="meetings",
                        to="crm.company",
                    ),
                ),
                ("contacts", models.ManyToManyField(blank=True, related_name="meetings", to="crm.contact")),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="meetings",
                        to="crm.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-starts_at", "-id"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("ends_at", None), ("ends_at__gte", models.F("starts_at")), _connector="OR"),
                        name="meeting_ends_after_start",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("title", models.CharField(max_length=300)),
                ("title_key", models.CharField(max_length=400)),
                ("values", models.JSONField(blank=True, default=dict)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="records", to="crm.collection"
                    ),
                ),
                ("contacts", models.ManyToManyField(blank=True, related_name="records", to="crm.contact")),
            ],
            options={
                "ordering": ["title_key", "id"],
                "indexes": [models.Index(fields=["collection", "title_key"], name="records_by_title")],
            },
        ),
        migrations.CreateModel(
            name="Reminder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("untrusted", models.BooleanField(default=False, editable=False)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("title", models.CharField(max_length=300)),
                ("notes", models.TextField(blank=True)),
                ("due_at", models.DateTimeField()),
                ("repeat", models.CharField(blank=True, max_length=500)),
                ("anchor", models.CharField(blank=True, max_length=32)),
                ("zone", models.CharField(default="UTC", max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("done", "Done"), ("dropped", "Dropped")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("fired_for", models.DateTimeField(blank=True, null=True)),
                ("contacts", models.ManyToManyField(blank=True, related_name="reminders", to="crm.contact")),
            ],
            options={
                "ordering": ["due_at", "id"],
                "indexes": [models.Index(fields=["status", "due_at"], name="reminders_by_due")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["pending", "done", "dropped"])), name="reminder_status"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("repeat", ""), models.Q(("anchor", ""), _negated=True), _connector="OR"),
                        name="repeat_has_anchor",
                    ),
                ],
            },
        ),
    ]
