export const THROTTLE = { throttleTimeMs: 'int32' } as const;
export const OUTCOME = { errorCode: 'int16', 'errorMessage?': 'string' } as const;
