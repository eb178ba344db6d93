-- What is stored. Every row of an image is keyed by its id, so that they can be sharded together.

CREATE TABLE profidb.settings (
    extractor_version integer PRIMARY KEY
);
CREATE UNIQUE INDEX settings_one_row ON profidb.settings ((true));

CREATE TABLE profidb.images (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key        text COLLATE "C" NOT NULL UNIQUE,
    metadata   jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(metadata) = 'object'),
    digest     bytea NOT NULL,
    added_at   timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE profidb.images IS 'The indexed images. Row-level security put here covers all that belongs to them.';
COMMENT ON COLUMN profidb.images.digest IS 'SHA-256 of the original bytes.';

-- A word mark, or an image made only of supplied objects, has no row here.
CREATE TABLE profidb.originals (
    image_id   bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    content    bytea STORAGE EXTERNAL NOT NULL  -- image files are compressed already
);

-- The drawing's summary. A mark without a drawing has no row here.
CREATE TABLE profidb.descriptions (
    image_id   bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    version    integer NOT NULL,
    width      integer NOT NULL,
    height     integer NOT NULL,
    supplied   boolean NOT NULL,
    signature  jsonb NOT NULL,
    pcv        vector(9) NOT NULL
);

CREATE TABLE profidb.classes (
    name       text PRIMARY KEY,
    origin     text NOT NULL CHECK (origin IN ('geometric', 'supplied', 'taught')),
    examples   jsonb NOT NULL DEFAULT '[]'
);
COMMENT ON TABLE profidb.classes IS 'The vocabulary of objects: geometric classes, supplied labels and taught classes.';

INSERT INTO profidb.classes (name, origin)
SELECT unnest('{circle, ellipse, triangle, square, rectangle, bar, quadrilateral, polygon, star, cross, arc, other}'::text[]),
       'geometric'
ON CONFLICT DO NOTHING;

CREATE TABLE profidb.objects (
    image_id   bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    number     smallint NOT NULL,
    hole       boolean NOT NULL,
    area       real NOT NULL,
    centroid   point NOT NULL,
    class      text NOT NULL,
    geometry   text NOT NULL,
    colour     text NOT NULL,
    outline    real[] NOT NULL,
    features   real[] NOT NULL,
    PRIMARY KEY (image_id, number)
);
COMMENT ON TABLE profidb.objects IS 'The segmented or supplied shapes of each image, numbered from 0.';

-- Columns are named after the fields of a description's parts, and are read and written by that name.
CREATE TABLE profidb.parts (
    image_id     bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    number       smallint NOT NULL,
    share        real NOT NULL,
    upright_bias real NOT NULL,
    turned_bias  real NOT NULL,
    layout_bias  real NOT NULL,
    upright      halfvec(96) NOT NULL,
    turned       halfvec(64) NOT NULL,
    spectrum     halfvec(64),
    pcv          halfvec(9),
    sizing       halfvec(6),
    kind         text NOT NULL,
    objects      smallint[] NOT NULL,
    box          real[] NOT NULL,
    -- A trigger of the drawing channel fills these in.
    key          text COLLATE "C" NOT NULL,  -- the image's, so that an index gives equal parts in key order
    shape_fingerprint  bigint,  -- these two are hashes, which name the part's rows in profidb.vectors
    layout_fingerprint bigint,
    PRIMARY KEY (image_id, number)
);
