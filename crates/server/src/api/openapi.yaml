openapi: 3.1.0
info:
  title: Daymark
  version: filled in by the server
  license: {name: MIT OR Apache-2.0, identifier: MIT OR Apache-2.0}
  description: >-
    Identifies and finds landmarks in photos. A photo is sent as the body, with its fields in the query, or in a
    multipart form with its fields beside it. Coordinates are pixel edges of the upright photo. Errors are
    RFC 9457 problems. Any request can get 503 when the server is busy or its catalog is out of reach.

paths:
  /v1/identify:
    post:
      operationId: identify
      summary: Tell which landmark a photo shows
      description: Without lat and lon, the photo's EXIF position is used, and without that every landmark is searched.
      parameters:
        - &lat {name: lat, in: query, schema: &latitude {type: number, minimum: -90, maximum: 90}}
        - &lon {name: lon, in: query, schema: &longitude {type: number, minimum: -180, maximum: 180}}
        - {name: accuracy_m, in: query, description: How far off the position may be., schema: &metres {type: number, minimum: 0}}
        - &min_score {name: min_score, in: query, schema: &score {$ref: "#/components/schemas/Score"}}
        - {name: candidates, in: query, schema: &candidates {type: integer, minimum: 1, maximum: 20}}
      requestBody:
        required: true
        content:
          application/octet-stream: &raw {schema: &photo {$ref: "#/components/schemas/Photo"}}
          multipart/form-data:
            schema:
              type: object
              required: [photo]
              additionalProperties: false
              properties: {photo: *photo, lat: *latitude, lon: *longitude, accuracy_m: *metres, min_score: *score, candidates: *candidates}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Identification"}}}}
        "4XX": &problem {$ref: "#/components/responses/Problem"}
        "503": *problem

  /v1/find:
    post:
      operationId: find
      summary: Find and outline landmarks in a photo
      description: Looks for the named landmarks, for what a model photo shows, or else for all of the catalog.
      parameters:
        - {name: landmark, in: query, schema: &names {type: array, items: &name {$ref: "#/components/schemas/Name"}}}
        - *min_score
      requestBody:
        required: true
        content:
          application/octet-stream: *raw
          multipart/form-data:
            schema:
              type: object
              required: [photo]
              additionalProperties: false
              properties:
                photo: *photo
                landmark: *names
                min_score: *score
                model: *photo
                box: &box_text {type: string, description: "X,Y,W,H around the landmark.", examples: ["10,10,40,20"]}
                polygon: &polygon_text {type: string, description: "The landmark's corners, as X,Y X,Y X,Y."}
      responses:
        "200": {description: Every instance., content: {application/json: {schema: {$ref: "#/components/schemas/Found"}}}}
        "4XX": *problem
        "503": *problem

  /v1/rank:
    post:
      operationId: rank
      summary: Order photos by whether they show the model's object
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [model, photo]
              additionalProperties: false
              properties:
                model: *photo
                photo: {type: array, minItems: 1, items: *photo}
                box: *box_text
                polygon: *polygon_text
                diverse: {type: boolean, description: Fold near-duplicates into their best copy.}
      responses:
        "200":
          description: The photos, best first.
          content:
            application/json:
              schema: {type: object, required: [results], properties: {results: {type: array, items: {$ref: "#/components/schemas/Ranked"}}}}
        "4XX": *problem
        "503": *problem

  /v1/route:
    post:
      operationId: readRoute
      summary: Read a route from a CSV or GPX file, for /v1/guide
      description: Nothing is stored. Gives 404 when the catalog lacks one of its landmarks.
      requestBody:
        required: true
        content:
          text/csv: {schema: {type: string}, example: "landmark,instruction\nmill-row,Turn left."}
          application/gpx+xml: {schema: {type: string}}
      responses:
        "200": {description: The route., content: {application/json: {schema: {$ref: "#/components/schemas/Route"}}}}
        "4XX": *problem
        "503": *problem

  /v1/guide:
    post:
      operationId: guide
      summary: Look at the next frame of a journey along a route
      description: >-
        Send a few frames a second, one at a time, each with the route and the `state` of the reply before. The first
        has no state.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [photo, route, time_s]
              additionalProperties: false
              properties:
                photo: *photo
                route: {type: string, description: A Route as JSON., examples: ['{"stops": [{"landmark": "mill-row"}]}']}
                state: {type: string, description: The last reply's state as JSON., examples: ["{}"]}
                time_s: {type: number, description: Seconds since the journey began.}
                frame: {type: integer, minimum: 0, format: int64, description: A number that the events repeat.}
                lat: *latitude
                lon: *longitude
                accuracy_m: *metres
      responses:
        "200": {description: What to say and show., content: {application/json: {schema: {$ref: "#/components/schemas/Guidance"}}}}
        "4XX": *problem
        "503": *problem

  /v1/nearby:
    get:
      operationId: nearby
      summary: List the landmarks near a position, nearest first
      parameters:
        - {name: lat, in: query, required: true, schema: *latitude}
        - {name: lon, in: query, required: true, schema: *longitude}
        - {name: radius_m, in: query, schema: {type: number, minimum: 0, maximum: 50000, default: 500}}
        - &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
      responses:
        "200":
          description: The landmarks, each with its distance.
          content:
            application/json:
              schema:
                type: object
                required: [landmarks]
                properties:
                  landmarks:
                    type: array
                    items:
                      allOf:
                        - &landmark {$ref: "#/components/schemas/Landmark"}
                        - {type: object, required: [distance_m], properties: {distance_m: *metres}}
        "4XX": *problem
        "503": *problem

  /v1/landmarks:
    get:
      operationId: listLandmarks
      summary: List landmarks by name, a page at a time
      security: [{}, {token: []}]
      parameters:
        - {name: search, in: query, description: Text that the name or a title contains., schema: {type: string, maxLength: 1000}}
        - {name: after, in: query, description: The `next` of the page before., schema: {type: string}}
        - {name: removed, in: query, description: List those that can be restored. Needs the full token., schema: {type: boolean}}
        - *limit
      responses:
        "200":
          description: One page. `next` is null on the last.
          content:
            application/json:
              schema:
                type: object
                required: [landmarks, next]
                properties: {landmarks: {type: array, items: *landmark}, next: {type: [string, "null"]}}
        "4XX": *problem
        "503": *problem

  /v1/landmarks/{name}:
    parameters: [&name_in_path {name: name, in: path, required: true, schema: *name, example: old-market}]
    get:
      operationId: getLandmark
      summary: Read a landmark
      responses: &landmark_or_problem
        "200":
          description: The landmark as it is now.
          headers: {ETag: {description: "Its version, in quotes.", required: true, schema: {type: string}}}
          content: {application/json: {schema: *landmark}}
        "4XX": *problem
        "503": *problem
    post:
      operationId: createLandmark
      summary: Learn a new landmark from a photo
      description: >-
        Either token allows it. Gives 409 when the name is taken. A field such as `title:de` or `description:pt-br`
        holds a text in that language.
      security: &token [{token: []}]
      parameters:
        - &box {name: box, in: query, schema: *box_text}
        - &polygon {name: polygon, in: query, schema: *polygon_text}
        - *lat
        - *lon
        - {name: radius_m, in: query, schema: &radius {type: number, minimum: 1, maximum: 200000}}
        - {name: title, in: query, schema: &text {type: string}}
        - {name: description, in: query, schema: *text}
        - {name: link, in: query, schema: &link {type: string, description: An http or https URL.}}
        - {name: data, in: query, schema: &json_text {type: string, contentMediaType: application/json}}
      requestBody:
        required: true
        content:
          application/octet-stream: *raw
          multipart/form-data:
            schema:
              type: object
              required: [photo]
              additionalProperties: false
              patternProperties: {"^(title|description):[a-z]{2,3}(-[a-z0-9]{1,8})*$": *text}
              properties:
                {photo: *photo, box: *box_text, polygon: *polygon_text, lat: *latitude, lon: *longitude,
                 radius_m: *radius, title: *text, description: *text, link: *link, data: *json_text}
      responses:
        "201": &learned
          description: The view is stored, and can be recognised.
          content: {application/json: {schema: {$ref: "#/components/schemas/Learned"}}}
        "4XX": *problem
        "503": *problem
    put:
      operationId: editLandmark
      summary: Replace a landmark's name, position and annotation
      description: >-
        The version that the edit started from goes in If-Match or in `version`. Without one it gives 428, and when
        the landmark has changed since, 412. A landmark that was read can be changed and sent back whole.
      security: *token
      parameters:
        - &if_match {name: If-Match, in: header, description: "The landmark's ETag, or * for any.", schema: {type: string, pattern: '^(\*|(W/)?"[0-9]{1,18}")$'}, example: "*"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {oneOf: [*name, {type: "null"}], description: "Left out, the name stays."}
                position: &position {$ref: "#/components/schemas/Position"}
                radius_m: &optional_radius {type: [number, "null"], minimum: 1, maximum: 200000}
                annotation: &annotation {$ref: "#/components/schemas/Annotation"}
                version: {type: [integer, "null"], format: int64}
                views: {description: Ignored.}
      responses: *landmark_or_problem
    delete:
      operationId: removeLandmark
      summary: Remove a landmark, or purge one that was removed
      security: *token
      parameters:
        - *if_match
        - {name: purge, in: query, description: Erase the removed landmark of this name for good., schema: {type: boolean}}
      responses: {"204": {description: It is no longer recognised.}, "4XX": *problem, "503": *problem}

  /v1/landmarks/{name}/restore:
    parameters: [*name_in_path]
    post:
      operationId: restoreLandmark
      summary: Bring back a removed landmark
      security: *token
      responses: *landmark_or_problem

  /v1/landmarks/{name}/views:
    parameters: [*name_in_path]
    post:
      operationId: addView
      summary: Add a photo to a landmark
      description: Either token allows it. lat and lon say where the camera stood, for a photo whose EXIF does not.
      security: *token
      parameters: [*box, *polygon, *lat, *lon]
      requestBody:
        required: true
        content:
          application/octet-stream: *raw
          multipart/form-data:
            schema:
              type: object
              required: [photo]
              additionalProperties: false
              properties: {photo: *photo, box: *box_text, polygon: *polygon_text, lat: *latitude, lon: *longitude}
      responses:
        "200": {description: The landmark had this view already., content: {application/json: {schema: {$ref: "#/components/schemas/Learned"}}}}
        "201": *learned
        "4XX": *problem
        "503": *problem

  /v1/landmarks/{name}/views/{number}:
    parameters: &view_in_path
      - *name_in_path
      - {name: number, in: path, required: true, schema: &view_number {type: integer, minimum: 1, maximum: 4294967295}, example: 1}
    get:
      operationId: getView
      summary: Read a view
      responses:
        "200": {description: The view., content: {application/json: {schema: &view {$ref: "#/components/schemas/View"}}}}
        "4XX": *problem
        "503": *problem
    put:
      operationId: editView
      summary: Replace a view's region and position
      description: Needs the landmark's ETag in If-Match.
      security: *token
      parameters: [*if_match]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [region]
              additionalProperties: false
              properties: {region: &region {$ref: "#/components/schemas/Region"}, position: *position}
      responses: *landmark_or_problem
    delete:
      operationId: removeView
      summary: Erase a view for good, unless it is the landmark's only one
      security: *token
      parameters: [*if_match]
      responses: *landmark_or_problem

  /v1/landmarks/{name}/views/{number}/photo:
    parameters: *view_in_path
    get:
      operationId: getPhoto
      summary: Read a view's photo, upright and with no metadata
      security: *token
      parameters: [{name: size, in: query, description: The longest side., schema: {type: integer, minimum: 1, maximum: 4096, default: 1600}}]
      responses:
        "200": {description: "A JPEG, or a PNG when it has transparency.", content: {image/jpeg: {}, image/png: {}}}
        "4XX": *problem
        "503": *problem

  /v1/landmarks/{name}/views/{number}/learned:
    parameters: *view_in_path
    get:
      operationId: getLearned
      summary: Read a view's rating, and the features that identify it
      security: *token
      responses:
        "200":
          description: Each feature is x, y and radius, strongest first.
          content:
            application/json:
              schema:
                type: object
                required: [rating, features]
                properties:
                  rating: &rating {$ref: "#/components/schemas/Rating"}
                  features: {type: array, items: &triple {type: array, minItems: 3, maxItems: 3, items: {type: number}}}
        "4XX": *problem
        "503": *problem

  /v1/token:
    get:
      operationId: checkToken
      summary: Tell what the token allows
      security: *token
      responses:
        "200":
          description: The token is good.
          content: {application/json: {schema: {type: object, required: [role], properties: {role: {enum: [full, add]}}}}}
        "4XX": *problem

  /v1/openapi.json:
    get:
      operationId: describe
      summary: Read this document
      responses: {"200": &object {description: A JSON object., content: {application/json: {schema: {type: object}}}}}

  /healthz:
    get:
      operationId: health
      summary: Check that the process answers
      responses: {"200": *object}

  /readyz:
    get:
      operationId: readiness
      summary: Check that the catalog answers too
      responses: {"200": *object, "503": *problem}

  /metrics:
    get:
      operationId: metrics
      summary: Read the Prometheus metrics
      responses: {"200": {description: OpenMetrics text., content: {application/openmetrics-text: {}}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The full token, unless the operation says that either will do."}

  responses:
    Problem:
      description: >-
        400 malformed, 401 no token, 403 a token that can only add, 404 not there, 408 a slow body, 409 a name that is
        taken, 412 changed meanwhile, 413 too large, 421 another host name, 422 a bad value or photo, 428 no version,
        503 try again.
      content:
        application/problem+json:
          schema:
            type: object
            required: [type, title, status, detail]
            properties: {type: *text, title: *text, status: {type: integer}, detail: *text}

  schemas:
    Photo: {type: string, format: binary, description: "A JPEG, PNG, WebP, TIFF or HEIC file."}
    Name: {type: string, minLength: 1, maxLength: 200, description: Any text on one line that does not start or end with a space.}
    Score: {type: number, minimum: 0, maximum: 1}
    Position:
      type: [object, "null"]
      required: [lat, lon]
      additionalProperties: false
      properties: {lat: *latitude, lon: *longitude}
    Box: {type: array, description: "x, y, width and height.", minItems: 4, maxItems: 4, items: {type: number}}
    Outline: {type: array, items: {type: array, minItems: 2, maxItems: 2, items: {type: number}}}
    Homography:
      description: From the view's whole upright photo to this one, with pixel centres at whole numbers as in OpenCV.
      type: array
      minItems: 3
      maxItems: 3
      items: *triple
    Region:
      oneOf:
        - {const: whole}
        - {type: object, required: [box], additionalProperties: false, properties: {box: &sides {$ref: "#/components/schemas/Box"}}}
        - {type: object, required: [polygon], additionalProperties: false, properties: {polygon: &outline {$ref: "#/components/schemas/Outline"}}}
    Annotation:
      type: object
      additionalProperties: false
      properties:
        title: &translations
          type: object
          description: Text by lower-case language tag, or under `default`.
          propertyNames: {pattern: "^(default|[a-z0-9]{2,3}(-[a-z0-9]{1,8})*)$"}
          additionalProperties: *text
        description: *translations
        link: {type: [string, "null"], description: An http or https URL.}
        data: {description: Any JSON.}
    View:
      type: object
      required: [number, source, sha256, width, height, region, position]
      properties:
        number: *view_number
        source: *text
        sha256: *text
        width: &count {type: integer, minimum: 0}
        height: *count
        region: *region
        position: *position
    Landmark:
      type: object
      required: [name, version, position, radius_m, annotation, views]
      properties:
        name: *name
        version: *count
        position: *position
        radius_m: *optional_radius
        annotation: *annotation
        views: {type: array, minItems: 1, items: *view}
    Rating:
      type: object
      required: [grade, flaws]
      properties: {grade: {enum: [poor, fair, good]}, flaws: {type: array, items: {enum: [too_small, blurred, featureless]}}}
    Learned:
      type: object
      required: [landmark, view, source, new, position, rating, resembles]
      properties:
        landmark: *name
        view: *view_number
        source: *text
        new: {type: boolean}
        position: *position
        rating: {oneOf: [*rating, {type: "null"}]}
        resembles: {type: [string, "null"], description: Another landmark that this one could be taken for.}
    Identification:
      type: object
      required: [source, status, landmark, score, advice, search, outline, position, annotation, candidates]
      properties:
        source: *text
        status: {enum: [identified, uncertain, unknown]}
        landmark: {type: [string, "null"], description: Null unless it is identified.}
        score: *score
        advice: {type: array, items: {enum: [too_dark, needs_neural, blurred, featureless, weak_match, look_alike]}}
        search: {enum: [everywhere, nearby, widened]}
        outline: &optional_outline {oneOf: [*outline, {type: "null"}]}
        position: *position
        annotation: {oneOf: [*annotation, {type: "null"}]}
        candidates:
          type: array
          items:
            type: object
            required: [landmark, score, view]
            properties:
              landmark: *name
              score: *score
              view: *view_number
              evidence: {type: number}
              inliers: *count
              distance_m: {type: [number, "null"]}
              outline: *optional_outline
              homography: {oneOf: [&homography {$ref: "#/components/schemas/Homography"}, {type: "null"}]}
    Found:
      type: object
      required: [source, frame, width, height, detections]
      properties:
        source: *text
        frame: *count
        width: *count
        height: *count
        detections:
          type: array
          items:
            type: object
            required: [landmark, view, score, box, outline, homography, evidence]
            properties:
              {landmark: *text, view: *view_number, score: *score, box: *sides, outline: *outline,
               homography: *homography, evidence: {type: object}}
    Ranked:
      type: object
      required: [rank, source, shows, score, box]
      properties:
        rank: *count
        source: *text
        shows: {type: boolean}
        score: *score
        box: {oneOf: [*sides, {type: "null"}]}
        via: {type: string, description: "The photo that it matched, when that was a better match than the model."}
        copies: {type: array, items: *text}
    Route:
      type: object
      required: [stops]
      properties:
        stops:
          type: array
          minItems: 1
          maxItems: 500
          items: {type: object, required: [landmark], properties: {landmark: *name, instruction: *text, position: *position}}
    Guidance:
      type: object
      required: [events, in_view, state]
      properties:
        events:
          type: array
          items:
            type: object
            required: [event, stop, landmark, frame, time_s, side, instruction]
            properties:
              event: {enum: [ahead, passed, missed]}
              stop: *count
              landmark: *name
              frame: *count
              time_s: {type: number}
              side: {enum: [left, centre, right, null]}
              instruction: *text
        in_view:
          type: array
          items: {type: object, required: [landmark, score, outline], properties: {landmark: *name, score: *score, outline: *outline}}
        state: {type: object, description: To be sent back as it is.}
