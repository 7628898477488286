"""Stand-ins for a worker's crash, and for the store that outlives it."""


class Crash(Exception):
    pass


class Memory:
    state = None

    def load(self):
        return self.state

    def save(self, state):
        self.state = state
