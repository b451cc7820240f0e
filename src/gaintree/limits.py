"""Input past these is refused. docs/limits.md lists them for users."""

# The grower packs a value's rank, a class and a row into 26 + 11 + 26 bits.
MAX_ROWS_IN_MEMORY = 60_000_000
MAX_CLASSES = 2_000
MAX_QUANTITY = 1e100  # so that sums of squares do not overflow

# Nodes times classes, in one tree: 2 GB of class counts. Before pruning, only those above 0 count.
MAX_TREE_COUNTS = 250_000_000
MAX_TREE_NODES = 20_000_000

# A model file, and the nodes times classes of all its trees together.
MAX_MODEL_BYTES = 2_000_000_000
MAX_MODEL_COUNTS = 1_000_000_000

# Rows times columns times classes of contributions that are asked for at once: 8 GB.
MAX_CONTRIBUTIONS = 1_000_000_000

# An SQL export, and the classes whose probabilities it computes (PostgreSQL has 1,664 columns).
MAX_SQL_LEAVES = 50_000
MAX_SQL_CHARACTERS = 10_000_000
MAX_SQL_SUMS = 1_000
# ONNX Runtime loads a tree by recursion, and crashes on one that is too deep for its stack.
MAX_ONNX_DEPTH = 2_000
# Protocol Buffers stop at 2 GB.
MAX_ONNX_BYTES = 1_500_000_000

MAX_COLUMNS = 200_000  # of a file; a sparse matrix may have more
MAX_CELL_CHARACTERS = 1_000_000
# Text or a workbook that is read whole, after any unpacking.
MAX_UNPACKED_BYTES = 4_000_000_000
# A packed file above this size may grow at most this many times.
SMALL_UNPACKED_BYTES = 200_000_000
MAX_PACKING_RATIO = 500
MAX_CELLS = 1_000_000_000  # of a Parquet file
# A sheet, an ARFF file or JSON records, with the cells that they leave out.
MAX_SHEET_CELLS = 100_000_000

# Scoring columns together: rows times columns of a sparse table, and rows times classes.
MAX_JOINT_SPARSE_CELLS = 200_000_000
MAX_SELECTION_RESIDUALS = 100_000_000
MAX_STRATA = 20_000  # groups of rows that the given columns make, with two classes or more

# What Excel can hold.
MAX_XLSX_ROWS, MAX_XLSX_COLUMNS, MAX_XLSX_CHARACTERS = 1_048_576, 16_384, 32_767

# A picture that is drawn to a given depth. Without one, it is folded to fit.
MAX_PICTURE_NODES = 20_000
MAX_PNG_SIDE = 32_000
MAX_PNG_PIXELS = 100_000_000

# Rows times columns of a sparse table, in the working for all of its columns.
MAX_EXPLAINED_SPARSE_CELLS = 50_000_000
