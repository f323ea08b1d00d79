-- The hash behind every split. It is frozen: docs/hash.md defines it, and tests pin its values.
-- A word is a BIGINT below 2^32. The multipliers are below 2^31, so no product overflows.

CREATE OR REPLACE MACRO __eval_xorshift(x, bits) AS xor(x, x >> bits);

CREATE OR REPLACE MACRO __eval_mix(x) AS __eval_xorshift(
    (__eval_xorshift((__eval_xorshift(x, 16) * 569420461) & 4294967295, 15) * 1935289751) & 4294967295, 15
);

CREATE OR REPLACE MACRO __eval_absorb(state, words) AS
    list_reduce(list_prepend(state, words), lambda __eval_h, __eval_w: __eval_mix(xor(__eval_h, __eval_w)));

-- The states that an id's words are mixed into, one for each purpose: 0 to assign, 1 to validate, 2 to draw.
CREATE OR REPLACE MACRO __eval_starts(seed, copy) AS list_transform([0, 1, 2], lambda __eval_purpose:
    __eval_absorb(2654435769, [seed::BIGINT & 4294967295, seed::BIGINT >> 32, copy, __eval_purpose])
);

-- The hash of one unit of a split.
CREATE OR REPLACE MACRO __eval_hash(starts, purpose, words) AS __eval_absorb(starts[purpose + 1], words);

-- The number of hashes, of the 2^32, that make up a fraction; or as many of any other total.
CREATE OR REPLACE MACRO __eval_portion(fraction, total := 4294967296) AS
    floor(__eval_double(fraction) * total + 0.5)::BIGINT;

CREATE OR REPLACE MACRO __eval_is_whole(x) AS
    regexp_full_match(typeof(x), 'U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\(\d+, ?0\)');

-- One column of an id, in a type that is the same for all and sorts by value, whatever the
-- collation. `bytes` is set for text, and for integers that do not fit 64 bits.
CREATE OR REPLACE MACRO __eval_id(x) AS {
    number: CASE WHEN __eval_is_whole(x) THEN TRY_CAST(x AS HUGEINT) END,
    bytes: CASE WHEN NOT (__eval_is_whole(x) AND coalesce(
        TRY_CAST(x AS HUGEINT) BETWEEN -9223372036854775808 AND 18446744073709551615, false
    )) THEN encode(x::VARCHAR) END
};

CREATE OR REPLACE MACRO __eval_digest(bytes) AS list_sum(list_transform(
    list_transform(
        regexp_extract_all(hex(bytes) || '00000000', '.{8}'),
        lambda __eval_w, __eval_i: xor(('0x' || __eval_w)::BIGINT, __eval_mix(__eval_i))
    ),
    lambda __eval_w: __eval_mix(__eval_w)
))::BIGINT & 4294967295;

-- Two words for each column of an id.
CREATE OR REPLACE MACRO __eval_words(id) AS flatten(list_transform(id, lambda __eval_c: CASE
    WHEN __eval_c.bytes IS NULL
    THEN [(__eval_c.number & 4294967295)::BIGINT, ((__eval_c.number >> 32) & 4294967295)::BIGINT]
    ELSE [__eval_digest(__eval_c.bytes), octet_length(__eval_c.bytes)]
END));
