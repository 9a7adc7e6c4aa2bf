#!/usr/bin/env node
import '../dist/kapply.js';
