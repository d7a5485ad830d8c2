from django.urls import path

from sources.crm.importing import views

urlpatterns = [
    path("crm/contacts/import/", views.upload, name="contacts-import"),
    path("crm/contacts/import/<uuid:token>/", views.preview, name="contacts-import-preview"),
    path("crm/contacts/import/done/", views.done, name="contacts-import-done"),
]
