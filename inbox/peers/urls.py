from django.urls import path

from inbox.peers import api, views

urlpatterns = [
    path("peers/contacts/<id:pk>/connect/", views.connect, name="peer-connect"),
    path("peers/contacts/<id:pk>/send/", views.send, name="peer-send"),
    path("peers/<id:pk>/disconnect/", views.disconnect, name="peer-disconnect"),
    path("peers/messages/<id:pk>/", views.message, name="peer-message"),
]
api_patterns = [
    path("peers/", api.PeerList.as_view()),
    path("peers/<id:pk>/", api.PeerDetail.as_view()),
    path("peers/messages/", api.MessageList.as_view()),
    path("invitations/claim/", api.ClaimView.as_view()),
    path("invitations/release/", api.ReleaseView.as_view()),
]
