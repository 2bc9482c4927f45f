from fedpm.results import Finished


class Measurement(Finished):
    def report_files(self):
        return {}

    def show_findings(self):
        pass
