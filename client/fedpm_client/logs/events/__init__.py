"""From rows in any order to the events of cases."""
