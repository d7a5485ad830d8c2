from django.urls import path

from contextsite.agent import api

api_patterns = [
    path("me/", api.MeView.as_view()),
    path("chat/", api.ChatView.as_view()),
    path("approvals/", api.ApprovalList.as_view()),
    path("approvals/<uuid:pk>/", api.ApprovalDetail.as_view()),
    path("approvals/<uuid:pk>/approve/", api.ApproveView.as_view()),
    path("approvals/<uuid:pk>/decline/", api.DeclineView.as_view()),
    path("memory/", api.MemoryList.as_view()),
    path("memory/<uuid:pk>/", api.MemoryDetail.as_view()),
]
