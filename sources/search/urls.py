from django.urls import path

from sources.search import api, views

urlpatterns = [
    path("search/", views.search_page, name="search"),
    path("search/palette/", views.palette, name="search_palette"),
    path("search/progress/", views.progress, name="search_progress"),
]
api_patterns = [path("search/", api.SearchView.as_view())]
