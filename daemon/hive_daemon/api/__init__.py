"""Operations over HTTP: the endpoint that runs one, and the OpenAPI document of all."""
