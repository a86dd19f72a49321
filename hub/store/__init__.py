"""What lasts beyond a process. Each module owns its tables and their migrations."""

from hub.store.approvals import Approvals
from hub.store.database import Database
from hub.store.generations import Generations
from hub.store.keys import Keys
from hub.store.log import CallLog
from hub.store.readings import Readings
from hub.store.shelf import Shelf


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.approvals = Approvals(database)
        self.generations = Generations(database)
        self.keys = Keys(database)
        self.log = CallLog(database)
        self.readings = Readings(database)
        self.shelf = Shelf(database)
