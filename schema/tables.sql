-- What is stored. Every row of an image is keyed by its id, so that they can be sharded together.

CREATE TABLE profidb.images (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key        text COLLATE "C" NOT NULL UNIQUE,
    metadata   jsonb NOT NULL DEFAULT '{}' CHECK (jsonb_typeof(metadata) = 'object'),
    digest     bytea NOT NULL,
    added_at   timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE profidb.originals (
    image_id   bigint PRIMARY KEY REFERENCES profidb.images ON DELETE CASCADE,
    content    bytea NOT NULL
);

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

CREATE TABLE profidb.parts (
    image_id     bigint NOT NULL REFERENCES profidb.images ON DELETE CASCADE,
    number       smallint NOT NULL,
    share        real NOT NULL,
    upright_bias real NOT NULL,
    turned_bias  real NOT NULL,
    layout_bias  real NOT NULL,
    upright      halfvec(96) NOT NULL,
    turned       halfvec(96) NOT NULL,
    spectrum     halfvec(64),
    pcv          halfvec(9),
    kind         text NOT NULL,
    objects      smallint[] NOT NULL,
    box          real[] NOT NULL,
    PRIMARY KEY (image_id, number)
);
