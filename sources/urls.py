from django.urls import path

from sources import api

api_patterns = [
    path("sources/", api.SourceList.as_view()),
    path("sources/<slug:source>/query/", api.QueryView.as_view()),
    path("sources/<slug:source>/update/", api.UpdateView.as_view()),
]
