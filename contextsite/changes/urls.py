from django.urls import path

from contextsite.changes import api, views

urlpatterns = [
    path("activity/", views.activity, name="activity"),
    path("activity/trash/", views.activity, {"trash": True}, name="trash"),
    path("activity/trust/", views.trust, name="trust"),
    path("activity/<uuid:pk>/", views.filing, name="filing"),
    path("activity/<uuid:pk>/undo/", views.undo, name="undo"),
]
api_patterns = [
    path("changes/", api.FilingList.as_view()),
    path("changes/<uuid:pk>/undo/", api.UndoView.as_view()),
]
