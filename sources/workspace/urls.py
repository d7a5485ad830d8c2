from django.urls import path

from sources.workspace import views

urlpatterns = [
    path("sources/<slug:source>/files/", views.files, name="source-files"),
    path("sources/<slug:source>/files/<path:path>", views.files, name="source-files"),
]
