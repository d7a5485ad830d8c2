from sources.database.provider import DatabaseProvider
from sources.kinds import kinds

kinds.add(DatabaseProvider, order=20)
