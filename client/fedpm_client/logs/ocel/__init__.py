"""Object-centric logs (OCEL 2.0), flattened so that each object of one type is a case."""
